//! The likeliest path: forward with checkpoints, then back along the pointers.

use std::ops::Range;
use std::sync::Arc;

use super::hindsight::{KEPT_BYTES, balanced_block, can_store};
use super::logs::LogReader;
use super::model::Model;
use super::pointers::Pointers;
use super::state::State;
use super::table::{Buffer, Rows, Table};
use super::trellis::{CHUNK_VALUES, Front, REGULAR_SCORE, Trellis};
use crate::numeric::{Best, Extended, LANES};
use crate::rates::Regrouping;
use crate::schemes::Scheme;
use crate::{Control, Result};

/// The likeliest path through whole states: rate, band and hidden state. Ties go to the lowest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    /// For each round, the likeliest expert given its state and the round.
    Experts,
    /// For each round, its hidden state.
    States,
}

enum Stage {
    /// Rounds under one model, with their pointers unless those must be made again.
    Block { model: Arc<Model>, rows: Range<usize>, start: Option<Front>, pointers: Pointers },
    /// For each whole state after a change of model, the one before it.
    Regrouping(Vec<usize>),
}

impl Scheme {
    /// Writes the likeliest path, one entry for each round.
    pub fn viterbi(
        &self,
        table: &Table,
        kind: Path,
        path: &mut [i64],
        control: &Control,
    ) -> Result<()> {
        self.start(table.shape().1)?.viterbi(table, kind, path, control)
    }
}

impl State {
    /// [`Scheme::viterbi`] for the rounds that follow this state.
    pub fn viterbi(
        &self,
        table: &Table,
        kind: Path,
        path: &mut [i64],
        control: &Control,
    ) -> Result<()> {
        crate::error::ensure!(
            path.len() == table.shape().0,
            "the path must have one entry for each round"
        );
        self.look_back(table, control, |table| {
            let mut decoder = Decoder {
                table,
                control,
                buffer: Buffer::default(),
                reader: LogReader::default(),
                indices: Vec::new(),
            };
            if !path.is_empty() && !decoder.decode(self, path)? {
                return Ok(None);
            }
            if kind == Path::Experts {
                decoder.name_experts(&self.filter.model, path);
            }
            Ok(Some(()))
        })
    }

    fn front(&self) -> Front {
        let (model, weights) = (&self.filter.model, &self.filter.weights);
        let (states, bands) = (model.dynamics.states, model.dynamics.bands);
        let weight = |slot, band, state| {
            if state < states {
                weights.cells.get(model.index(slot, band, state))
            } else {
                Extended::ZERO
            }
        };
        let score = |whole: usize| {
            (weight(
                whole / model.stride / bands,
                whole / model.stride % bands,
                whole % model.stride,
            ) / weights.mass)
                .ln()
        };
        let remembered = if model.dynamics.remembers { states.next_multiple_of(LANES) } else { 0 };
        Front {
            scores: (0..whole_states(model)).map(score).collect(),
            evolved: (0..remembered).map(|state| weight(0, bands, state)).collect(),
            rounds: self.rounds(),
        }
    }
}

fn whole_states(model: &Model) -> usize {
    model.schedule.slots * model.dynamics.bands * model.stride
}

struct Decoder<'a, 't> {
    table: &'a Table<'t>,
    control: &'a Control<'a>,
    buffer: Buffer,
    reader: LogReader,
    indices: Vec<f64>,
}

impl Decoder<'_, '_> {
    /// Writes the hidden states on the likeliest path, unless a round is not regular.
    fn decode(&mut self, state: &State, path: &mut [i64]) -> Result<bool> {
        // The last round has no move after it.
        let (moves, size) = (path.len() - 1, whole_states(&*state.last_model(self.table)?));
        let round_bytes = size * if size <= 256 { 1 } else { 4 };
        let stores = can_store(moves.saturating_mul(round_bytes));
        let block = if stores {
            moves
        } else {
            balanced_block(moves, (KEPT_BYTES / 4 / round_bytes).max(1), 8 * size, round_bytes)?
        };

        let (mut model, mut front, mut stages, mut done) =
            (state.filter.model.clone(), state.front(), Vec::new(), 0);
        while done < moves {
            let rows = done..done
                + (model.until() - front.rounds).min(block.min(moves - done) as u64) as usize;
            let start = (!stores).then(|| front.clone());
            let mut pointers =
                Pointers::new(front.scores.len(), if stores { rows.len() } else { 0 });
            if !self.advance(&model, &mut front, rows.clone(), stores.then_some(&mut pointers))? {
                return Ok(false);
            }
            done = rows.end;
            stages.push(Stage::Block { model: model.clone(), rows, start, pointers });
            if front.rounds == model.until() {
                let next = Arc::new(Model::new(state.scheme(), model.experts, front.rounds)?);
                stages.push(Stage::Regrouping(regroup(&mut front, &model, &next)));
                model = next;
            }
        }
        let Some(mut whole) = self.last_state(&model, &front, moves) else {
            return Ok(false);
        };
        path[moves] = whole as i64;
        for stage in stages.into_iter().rev() {
            whole = match stage {
                Stage::Regrouping(parents) => parents[whole],
                Stage::Block { model, rows, start, mut pointers } => {
                    if let Some(mut front) = start {
                        self.advance(&model, &mut front, rows.clone(), Some(&mut pointers))?;
                    }
                    pointers.follow(whole_states(&model), whole, &mut path[rows])
                }
            };
        }
        if size > model.stride {
            path.iter_mut().for_each(|step| *step %= model.stride as i64);
        }
        self.control.report(1).map(|()| true)
    }

    fn advance(
        &mut self,
        model: &Model,
        front: &mut Front,
        rows: Range<usize>,
        mut pointers: Option<&mut Pointers>,
    ) -> Result<bool> {
        let (mut trellis, size) = (Trellis::new(model), front.scores.len());
        let (chunk, mut unreported) = ((CHUNK_VALUES / size.max(model.experts)).max(1), 0);
        for first in rows.clone().step_by(chunk) {
            let count = chunk.min(rows.end - first);
            self.indices.resize(count * size, 0.0);
            let rounds = self.table.read(first..first + count, &mut self.buffer);
            let (logs, valid) = self.reader.state_logs(model, rounds);
            let regular = trellis.advance(front, logs, &mut self.indices);
            if !(self.table.is_centred() || (valid && regular)) {
                return Ok(false);
            }
            front.rounds += count as u64;
            pointers.iter_mut().for_each(|pointers| pointers.extend(&self.indices));
            unreported += count;
            if unreported * model.groups * model.cost >= 1 << 14 || first + count == rows.end {
                self.control.report(
                    std::mem::take(&mut unreported) as u64 * u64::from(pointers.is_some()),
                )?;
            }
        }
        Ok(true)
    }

    fn last_state(&mut self, model: &Model, front: &Front, round: usize) -> Option<usize> {
        let (logs, valid) =
            self.reader.state_logs(model, self.table.read(round..round + 1, &mut self.buffer));
        let scores = front.scores.iter().zip(logs.iter().cycle());
        let best = best_of(scores.map(|(score, log)| score + log).enumerate());
        (self.table.is_centred() || (valid && best.score.abs() <= REGULAR_SCORE))
            .then_some(best.index as usize)
    }

    /// Replaces each state by its likeliest expert.
    fn name_experts(&mut self, model: &Model, path: &mut [i64]) {
        let Some(production) = model.production() else {
            return;
        };
        let chunk = (CHUNK_VALUES / model.experts).max(1);
        for (index, path) in path.chunks_mut(chunk).enumerate() {
            let rows: Rows =
                self.table.read(index * chunk..index * chunk + path.len(), &mut self.buffer);
            for (step, row) in path.iter_mut().zip(rows.values.chunks(rows.columns)) {
                let choices = production.to_states.by_output().row(*step as usize);
                let top = choices
                    .clone()
                    .fold(f64::NEG_INFINITY, |top, (expert, _)| top.max(row[expert]));
                *step = best_of(
                    choices.map(|(expert, share)| (expert, share.ln() + (row[expert] - top))),
                )
                .index as i64;
            }
        }
    }
}

fn best_of(scores: impl Iterator<Item = (usize, f64)>) -> Best<f64> {
    scores.fold(Best::none(()), |best, (index, score)| best.then(score, index as f64))
}

/// Moves the scores to the next model's slots, and returns where each came from.
fn regroup(front: &mut Front, old: &Model, new: &Model) -> Vec<usize> {
    let slot_size = old.dynamics.bands * old.stride;
    let mut best = vec![Best::none(()); whole_states(new)];
    for (parent, heir, share) in Regrouping::between(&old.schedule, &new.schedule).edges() {
        for (best, from) in
            best[heir * slot_size..][..slot_size].iter_mut().zip(parent * slot_size..)
        {
            *best = best.then(front.scores[from] + share.ln(), from as f64);
        }
    }
    front.scores = best.iter().map(|best| best.score).collect();
    best.iter().map(|best| best.index as usize).collect()
}
