//! The commonest batch, square loss with gradients, in one pass over the experts for each round.
//!
//! The pass writes a round's weights, learns its outcome, and weighs the next round. The arithmetic
//! is that of the general loop, so the results are the same to the last bit.

use super::potential::{Doubts, Potential, weigh};
use super::regret::{Mean, Regret, normaliser};
use crate::combine::blocks::{Cells, Width};
use crate::combine::kernel::{self, AHEAD, Rounds, Scratch};
use crate::combine::{Outputs, Score};
use crate::numeric::{LANES, Lanes, prefetch};

/// Runs all rounds: by sweeps where they apply, and the rest in the general loop.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn run<V: Lanes, const S: bool>(
    width: Width<V, S>,
    rule: &mut impl Potential,
    mut rounds: Rounds,
    scratch: &mut Scratch,
) {
    // A sweep reads the next round and writes whole vectors, so it stops short of the end.
    let short = if S { LANES.div_ceil(rounds.experts) } else { 2 };
    let count = rounds.outcomes.len().saturating_sub(short);
    if count > 0
        && rounds.score == Score::Square
        && rule.gradient()
        && let Some(outputs) = &mut rounds.outputs
    {
        let history = (rounds.forecasts, &rounds.outcomes[..count]);
        sweep(width, rule, rounds.experts, history, outputs, scratch);
        rounds = rounds.after(count);
    }
    kernel::run(width, rule, rounds, scratch);
}

/// Eight experts' forecasts in this round and the next, their sums and weights, and their output.
type Block<'a, P> = (
    ((&'a [f64; LANES], &'a [f64; LANES]), (&'a mut <P as Potential>::Sums, &'a mut Cells)),
    &'a mut [f64; LANES],
);

/// What is known of one round while it is swept, and what is gathered for the next.
struct Pass<V: Lanes> {
    normaliser: V,
    regret: Regret<V>,
    shared: V,
    largest: V,
    mean: Mean<V>,
    doubts: Doubts<V>,
}

impl<V: Lanes> Pass<V> {
    /// Without `GAPS`, an absent expert in the next round makes its mean NaN.
    #[inline(always)]
    fn visit<P: Potential, const GAPS: bool>(
        &mut self,
        [x, next]: [V; 2],
        sums: &mut P::Sums,
        weight: &mut Cells,
    ) -> V {
        let regrets = if GAPS { self.regret.of(x) } else { self.regret.of_present(x) };
        let old = V::load(x.isa(), &weight.0);
        P::charge(sums, regrets);
        self.largest = self.largest.max(regrets * regrets);
        let new = P::weights(sums, self.shared, &mut self.doubts, next);
        weight.set(if GAPS { self.mean.add(next, new) } else { self.mean.add_present(next, new) });
        old * self.normaliser
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit_all<'a, P: Potential<Sums: 'a>, const GAPS: bool>(
        &mut self,
        blocks: impl Iterator<Item = Block<'a, P>>,
    ) {
        let isa = self.shared.isa();
        for (((now, next), (sums, weight)), target) in blocks {
            prefetch(next, AHEAD);
            prefetch(target, AHEAD);
            let x = [V::load(isa, now), V::load(isa, next)];
            self.visit::<P, GAPS>(x, sums, weight).store(target);
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sweep<P: Potential, V: Lanes, const S: bool>(
    width: Width<V, S>,
    rule: &mut P,
    experts: usize,
    (forecasts, outcomes): (&[f64], &[f64]),
    outputs: &mut Outputs,
    scratch: &mut Scratch,
) {
    let mut single = Default::default();
    let [row, weights] = scratch.sized::<S>(experts, &mut single);
    let whole = row.len() - 1;
    let (padded, rest) = ((whole + 1) * LANES, experts - whole * LANES);
    // Most tables have no absent experts, so whole blocks go unmasked until one turns up.
    let (mut weighed, mut gaps) = (None, false);
    for (round, &y) in outcomes.iter().enumerate() {
        let start = round * experts;
        let (total, prediction) = match weighed {
            Some(weighed) => weighed,
            None => {
                kernel::read(width, &forecasts[start..], experts, row);
                let cells = &forecasts[start..][..whole * LANES];
                gaps |= cells.iter().fold(false, |found, x| found | x.is_nan());
                weigh(rule, width, row, weights)
            }
        };
        outputs.predictions[round] = prediction.lane(0);
        let (sums, shared) = rule.state();
        let mut pass = Pass {
            normaliser: normaliser(total),
            regret: Regret::new(Score::Square, true, prediction, y),
            shared: width.splat(shared),
            largest: width.splat(0.0),
            mean: Mean::new(width),
            doubts: Doubts::new(width),
        };
        if y.is_nan() {
            // A branch, which this forces, adds nothing to the dependency chain. A select would.
            std::hint::black_box(());
            pass.regret = Regret::none(width.splat(0.0));
        }
        let (now, now_rest) = forecasts[start..][..padded].split_at(whole * LANES);
        let (next, next_rest) = forecasts[start + experts..][..padded].split_at(whole * LANES);
        let (target, target_rest) = outputs.weights[start..][..padded].split_at_mut(whole * LANES);
        let rows = now.as_chunks::<LANES>().0.iter().zip(next.as_chunks::<LANES>().0);
        let own = sums[..whole].iter_mut().zip(&mut weights[..whole]);
        let blocks = rows.zip(own).zip(target.as_chunks_mut::<LANES>().0);
        if gaps {
            pass.visit_all::<P, true>(blocks);
        } else {
            pass.visit_all::<P, false>(blocks);
        }
        prefetch(next_rest, AHEAD);
        prefetch(target_rest, AHEAD);
        let x = [
            V::load_first(width.0, now_rest, rest, f64::NAN),
            V::load_first(width.0, next_rest, rest, f64::NAN),
        ];
        pass.visit::<P, true>(x, &mut sums[whole], &mut weights[whole]).store(target_rest);
        let found = pass.mean.finish();
        let missed_a_gap = !S && !gaps && found.1.lane(0).is_nan();
        let stale = rule.note(pass.largest) || !P::holds(&pass.doubts, found.0) || missed_a_gap;
        weighed = if stale { None } else { Some(found) };
    }
}
