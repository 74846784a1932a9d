//! Buffers that each thread keeps between calls, so that a streamed round allocates nothing.

use std::cell::Cell;
use std::ops::Range;

use super::likelihoods::Likelihoods;
use super::model::Model;
use super::table::Buffer;
use super::trace::Trace;
use crate::numeric::{Extended, LANES, Planes};
use crate::schemes::recursion::Scratch;

/// A workspace with more weights or history than this is freed after its call.
const KEPT_VALUES: usize = 1 << 18;

/// Some groups of rates, which one thread takes through a block of rounds.
#[derive(Clone, Default)]
pub struct Tile {
    pub groups: Range<usize>,
    /// Their cells after the block.
    pub cells: Planes,
    pub trace: Trace,
    pub likelihoods: Likelihoods,
    pub history: Planes,
    pub scratch: Scratch,
}

#[derive(Default)]
pub struct Tiles {
    all: Vec<Tile>,
    used: usize,
}

#[derive(Default)]
pub struct Workspace {
    pub buffer: Buffer,
    pub tiles: Tiles,
}

impl Tile {
    /// Lends the tile this thread's room for a history during `work`, unless it has its own.
    pub fn with_history<T>(&mut self, has_its_own: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static HISTORY: Cell<Planes> = Cell::default());
        if has_its_own {
            return work(self);
        }
        self.history = HISTORY.take();
        let outcome = work(self);
        let history = std::mem::take(&mut self.history);
        if history.len() <= 4 * KEPT_VALUES {
            HISTORY.set(history);
        }
        outcome
    }
}

impl Tiles {
    /// Divides the model's groups over tiles.
    pub fn arrange(&mut self, model: &Model, masked: bool) -> &mut [Tile] {
        let each = model.tile_groups(masked);
        self.used = if each == model.groups { 1 } else { model.groups.div_ceil(each) };
        if self.all.len() < self.used {
            self.all.resize_with(self.used, Tile::default);
        }
        for (index, tile) in self.used().iter_mut().enumerate() {
            tile.groups = index * each..model.groups.min((index + 1) * each);
            tile.cells.make_room::<Extended>(tile.groups.len() * model.size * LANES);
        }
        self.used()
    }

    pub fn used(&mut self) -> &mut [Tile] {
        &mut self.all[..self.used]
    }

    /// Copies the tiles' cells to their places among all groups.
    pub fn gather(&mut self, model: &Model, cells: &mut Planes) {
        for tile in self.used() {
            let (start, len) =
                (tile.groups.start * model.size * LANES, tile.groups.len() * model.size * LANES);
            cells.mantissas[start..start + len].copy_from_slice(&tile.cells.mantissas[..len]);
            cells.exponents[start..start + len].copy_from_slice(&tile.cells.exponents[..len]);
        }
    }
}

impl Workspace {
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static KEPT: Cell<Option<Box<Workspace>>> = const { Cell::new(None) });
        // Taking it out lets a watcher make calls of its own meanwhile.
        let mut workspace = KEPT.take().unwrap_or_default();
        let outcome = work(&mut workspace);
        let size = |tile: &Tile| tile.cells.len() + tile.history.len() + tile.trace.states.len();
        if workspace.tiles.all.iter().map(size).sum::<usize>() <= KEPT_VALUES {
            KEPT.set(Some(workspace));
        }
        outcome
    }
}
