//! Picks the compiled form of a kernel that fits a model: its recursion, layout and instruction set.

use std::marker::PhantomData;

use super::model::Model;
use crate::numeric::{Isa, Lanes, Range, Weight, dispatch};
use crate::schemes::layout::{Layout, Many, Rates, with_layout};
use crate::schemes::recursion::{Recursion, Visitor};

/// Work on a tile of weights, written once for every recursion, layout and range.
pub trait Kernel {
    type Output;
    /// Whether it runs often enough to deserve forms for each small number of states.
    const UNROLLS: bool;
    fn run<R: Recursion, L: Layout, W: Weight>(
        self,
        isa: <W::Lanes as Lanes>::Isa,
        recursion: &R,
    ) -> Self::Output;
}

/// Runs `kernel` in the range `G`.
pub fn launch<G: Range, K: Kernel>(model: &Model, kernel: K) -> K::Output {
    model.dynamics.recursion.visit(Launch { model, kernel, range: PhantomData::<G> })
}

struct Launch<'a, K, G> {
    model: &'a Model,
    kernel: K,
    range: PhantomData<G>,
}

impl<K: Kernel, G: Range> Visitor for Launch<'_, K, G> {
    type Output = K::Output;

    fn visit<R: Recursion>(self, recursion: &R) -> K::Output {
        let states = self.model.dynamics.states;
        // Constant conditions keep the forms that nothing uses from being compiled.
        if const { R::LEARNS_RATES } && self.model.learned {
            if const { K::UNROLLS && R::UNROLLS && !G::WIDE } {
                match states {
                    2 => return self.in_layout::<R, Rates<2>>(recursion),
                    3 => return self.in_layout::<R, Rates<3>>(recursion),
                    4 => return self.in_layout::<R, Rates<4>>(recursion),
                    8 => return self.in_layout::<R, Rates<8>>(recursion),
                    _ => {}
                }
            }
            self.in_layout::<R, Rates<0>>(recursion)
        } else if const { G::WIDE && R::SWITCHES } {
            // Switches mostly keep the weights in the linear range, so one wide form is enough.
            self.in_layout::<R, Many>(recursion)
        } else {
            with_layout!(states, L => self.in_layout::<R, L>(recursion))
        }
    }
}

impl<K: Kernel, G: Range> Launch<'_, K, G> {
    #[inline(never)]
    fn in_layout<R: Recursion, L: Layout>(self, recursion: &R) -> K::Output {
        dispatch!(isa => self.with_isa::<R, L, _>(isa, recursion))
    }

    #[inline(always)]
    fn with_isa<R: Recursion, L: Layout, S: Isa>(self, isa: S, recursion: &R) -> K::Output {
        self.kernel.run::<R, L, G::Weight<L::Lanes<S>>>(isa, recursion)
    }
}

/// `count` copies of a value, which stay in registers if the layout is small.
pub struct Room<T, const MOST: usize> {
    few: [T; MOST],
    many: Vec<T>,
}

impl<T: Copy, const MOST: usize> Room<T, MOST> {
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self { few: [value; MOST], many: Vec::new() }
    }

    #[inline(always)]
    pub fn take(&mut self, count: usize, in_registers: bool) -> &mut [T] {
        if in_registers || count <= MOST {
            return &mut self.few[..count];
        }
        self.many = vec![self.few[0]; count];
        &mut self.many
    }
}
