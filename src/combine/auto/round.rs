//! One round of `Auto`: the members' predictions, their blend, and what an outcome teaches.

use super::{Auto, FAST, Issued, Last, MEDIAN, MLPOL, SHARE, SLOW, median};
use crate::combine::Score;
use crate::combine::blocks::{Cells, Width, fit, total};
use crate::combine::kernel::Kernel;
use crate::combine::rules::potential;
use crate::combine::rules::regret::{Regret, uniform};
use crate::numeric::{LANES, Lanes};

/// How quickly the switch between members follows their losses.
const MEMBER_RATE: f64 = 0.07;
/// MLpol never forgets its largest regret, so it restarts once recent losses are this much smaller.
const STALE_REGRET: f64 = 1e4;
/// A member may go beyond the forecasts by so many of the worst expert's typical errors, plus this
/// share of their range.
const MISSES: f64 = 1.5;
const SPANS: f64 = 0.25;

impl Auto {
    /// Whether the last prediction was of this row, and nothing has been learned since.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn has_just_predicted<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        row: &[Cells],
        issued: &Issued,
    ) -> bool {
        let (last, outcomes) = (&mut self.last, self.guards.outcomes);
        let mut same = [issued.outcomes, last.issued.outcomes] == [outcomes; 2]
            && last.deviations.len() == row.len();
        if same {
            for (x, deviation) in width.beside(row, &mut last.deviations) {
                let (new, old) = (width.load(x) - last.centre, width.load(deviation));
                same &= V::all(new.equal(old) | !(new.equal(new) | old.equal(old)));
            }
        }
        same
    }

    /// Adds the members' weights in proportion to their trust. Returns their predictions, less
    /// the median. The median's own weights are left to `complete`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn consult<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        convex: bool,
        trust: &Cells,
        weights: &mut [Cells],
    ) -> V {
        let (row, mut members) = (width.own(&self.last.deviations), [0.0; LANES]);
        let (mass, mlpol) = potential::weigh(&mut self.mlpol, width, row, weights);
        let factor = width.splat(trust.0[MLPOL]) / mass;
        for weight in &mut *weights {
            weight.set(width.load(weight) * factor);
        }
        members[MLPOL] = mlpol.lane(0);
        members[SHARE] = self.share.contribute(width, row, trust.0[SHARE], weights);
        if !convex {
            let extras = [self.scale.recent_error, self.last.issued.residual];
            let (count, trust) = (self.last.span.count, [trust.0[SLOW], trust.0[FAST]]);
            [members[SLOW], members[FAST]] =
                self.ridges.contribute(width, row, count, extras, trust, weights);
        }
        self.last.mlpol = members[MLPOL];
        V::from_fn(
            width.0,
            #[inline(always)]
            |lane| members[lane],
        )
    }
}

impl Kernel for Auto {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn predict<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        score: Score,
        row: &mut [Cells],
        weights: &mut [Cells],
        issued: Option<&Issued>,
    ) -> V {
        let span = self.guards.screen(width, row, !score.of_probabilities());
        if span.count == 0.0 {
            weights.fill(Cells::default());
            (self.last.issued, self.last.offset) = (Issued::default(), 0.0);
            return width.splat(f64::NAN);
        }
        if issued.is_some_and(|issued| self.has_just_predicted(width, row, issued)) {
            self.last.span = span;
            return width.splat(self.last.centre);
        }
        // Classes share their weights, so for probabilities the mean stands in for the median.
        let centre = match score.of_probabilities() {
            true => uniform(width, row, weights).1.lane(0),
            false => self.last.median.find(width, row, span.count),
        };
        fit(&mut self.last.deviations, row.len());
        for (x, deviation) in width.beside(row, &mut self.last.deviations) {
            deviation.set(width.load(x) - centre);
        }
        (self.last.span, self.last.centre) = (span, centre);
        let scored = issued.filter(|issued| issued.outcomes >= self.restarted);
        self.last.issued.residual = scored.map_or(self.ridges.residual, |issued| issued.residual);
        let (convex, trust) = (self.is_convex(score), self.trust.weights(self.prior(score)));
        let members = self.consult(width, convex, &trust, weights);
        if issued.is_some() {
            return width.splat(centre);
        }
        match score.of_probabilities() {
            true => median::spread_evenly(width, row, span.count, trust.0[MEDIAN], weights),
            false => self.last.median.complete(width, row, weights),
        }
        let [low, high] = if convex {
            [span.low, span.high]
        } else {
            self.guards.possible(span, self.scale.error)
        };
        let (low, high) = (width.splat(low), width.splat(high));
        // Weights far from 0 and 1 magnify any change in how the experts relate.
        let reach = MISSES * self.scale.miss + SPANS * (span.high - span.low);
        let (least, most) = (width.splat(span.low - reach), width.splat(span.high + reach));
        let members = (members + centre).max(least).min(most).max(low).min(high);
        let blend =
            (((members - centre) * width.load(&trust)).sum_lanes() + centre).max(low).min(high);
        let (corrected, correction) = self.offsets.apply(width, blend, low, high);
        let tame = if convex { blend } else { (blend + correction).max(low).min(high) };
        let prediction = self.spikes.restore(tame, &span).max(low).min(high);
        let mut weighted = width.splat(0.0);
        for (deviation, weight) in width.beside(&self.last.deviations, weights) {
            let deviation = width.load(deviation);
            weighted = weighted + width.if_present(deviation, deviation * width.load(weight));
        }
        let last = &mut self.last;
        last.offset = if convex { 0.0 } else { prediction.lane(0) - centre - total(weighted) };
        members.store(&mut last.issued.members);
        corrected.store(&mut last.issued.corrected);
        (last.issued.blend, last.issued.prediction) = (blend.lane(0), tame.lane(0));
        last.issued.outcomes = self.guards.outcomes;
        prediction
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn learn<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        score: Score,
        row: &[Cells],
        _: V,
        y: f64,
        issued: Option<&Issued>,
    ) {
        let (convex, prior) = (self.is_convex(score), self.prior(score));
        let Last { ref span, centre, ref deviations, mlpol, .. } = self.last;
        let issued = issued.unwrap_or(&self.last.issued);
        let lag = self.guards.outcomes.saturating_sub(issued.outcomes);
        // What was issued before a restart is as false as the start was.
        let scored = issued.outcomes >= self.restarted;
        let blend = if scored { issued.blend } else { centre };
        let first_change = self.guards.first_change(y);
        let (spoiled, follows_wild) = (self.guards.judge(y, span), self.guards.last_was_wild);
        let z = self.guards.tame(
            y,
            span,
            blend,
            if score.of_probabilities() { 0.0 } else { self.scale.error },
        );
        if (self.guards.review() || first_change) && !score.of_probabilities() {
            return self.restart();
        }
        if score == Score::Square && !convex {
            // Wild outcomes in a row are a new level, which the members will follow.
            let error = if follows_wild { 0.0 } else { self.scale.error };
            self.spikes.learn(y, span, blend, error);
        }
        // Errors this small are ties, so that rounding never decides the sign of a step.
        let ties = 1e-14 * (span.low.abs() + span.high.abs() + z.abs());
        let blend = if (blend - z).abs() <= ties { z } else { blend };
        // A round that every expert got right, as in a run of zeros, says nothing.
        self.guards.all_were_right = span.miss(y) <= ties + 1e-6 * self.scale.error;
        if self.guards.all_were_right || spoiled {
            return;
        }
        let worst = self.share.score(width, score, row, z);
        let Some(steps) = self.scale.observe(score, blend, z, [worst, span.miss(z)], lag) else {
            return;
        };
        let own = centre + mlpol;
        let slope = if (own - z).abs() <= ties { 0.0 } else { score.slope(own, z) };
        self.mlpol.restart_beyond(STALE_REGRET * steps.worst_loss);
        let regrets =
            Regret::Gradient { prediction: width.splat(mlpol), slope: width.splat(slope) };
        potential::charge(&mut self.mlpol, width, deviations, regrets);
        self.share.learn(width, row, span.count, steps.rate);
        if scored {
            let losses = score.finite_losses(V::load(width.0, &issued.members), z);
            self.trust.learn(width, prior, losses, MEMBER_RATE, &steps);
        }
        if !convex {
            self.ridges.learn(width, deviations, span.count, z - centre, &steps);
        }
        if scored && !convex {
            self.offsets.learn(width, issued, ties, &steps);
        }
    }

    #[inline(always)]
    fn offset(&self) -> Option<f64> {
        Some(self.last.offset)
    }
}
