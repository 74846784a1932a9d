//! The default rule. No one way to combine wins everywhere: a plain average is best early, and
//! learners are best later. So `Auto` runs five members and switches between them, and then
//! switches between rates at which to correct the bias that is left.
//!
//! Every step size is relative to recent errors, so predictions follow a change of units.

mod covariance;
mod guards;
mod median;
mod offset;
mod ridge;
mod scale;
mod share;
mod switch;

use serde::{Deserialize, Serialize};

use super::Score;
use super::blocks::{Cells, Width, finite, fit, total};
use super::kernel::Kernel;
use super::rules::mlpol::Mlpol;
use super::rules::regret::{Regret, uniform};
use crate::numeric::{LANES, Lanes};
use guards::{Guards, Span};
use median::Median;
use offset::Offsets;
use ridge::Ridges;
use scale::Scale;
use share::Share;
use switch::Switch;

/// The members' lanes.
const MEDIAN: usize = 0;
const MLPOL: usize = 1;
const SHARE: usize = 2;
const SLOW: usize = 3;
const FAST: usize = 4;
const PRIOR: Cells = Cells([0.1, 0.4, 0.2, 0.27, 0.03, 0.0, 0.0, 0.0]);
const CONVEX_PRIOR: Cells = Cells([0.15, 0.45, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0]);
/// How quickly the switch between members follows their losses.
const MEMBER_RATE: f64 = 0.07;
/// MLpol never forgets its largest regret, so it restarts once recent losses are this much smaller.
const STALE_REGRET: f64 = 1e4;

/// What was predicted at the time. Switches score these, and never replayed predictions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Issued {
    members: [f64; LANES],
    blend: f64,
    /// The blend under each offset.
    corrected: [f64; LANES],
    prediction: f64,
    /// The mean forecast's last error, and the number of outcomes learned.
    residual: f64,
    outcomes: u64,
}

impl Issued {
    pub fn is_possible(&self) -> bool {
        let rest = [self.blend, self.residual];
        finite(&self.members) && finite(&self.corrected) && finite(&rest)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Auto {
    convex: bool,
    guards: Guards,
    /// The number of outcomes at which the last false start was found.
    restarted: u64,
    scale: Scale,
    mlpol: Mlpol,
    share: Share,
    ridges: Ridges,
    trust: Switch,
    offsets: Offsets,
    #[serde(skip)]
    last: Last,
}

/// What `learn` needs from the prediction before it.
#[derive(Clone, Debug, Default)]
struct Last {
    issued: Issued,
    offset: f64,
    span: Span,
    median: Median,
    centre: f64,
    /// The forecasts and MLpol's prediction, less the median.
    deviations: Vec<Cells>,
    mlpol: f64,
}

impl Auto {
    pub fn new(experts: usize, convex: bool) -> Self {
        Self {
            convex,
            guards: Guards::default(),
            restarted: 0,
            scale: Scale::default(),
            mlpol: Mlpol::new(experts, true),
            share: Share::new(experts),
            ridges: Ridges::new(experts),
            trust: Switch::default(),
            offsets: Offsets::default(),
            last: Last::default(),
        }
    }

    #[cold]
    fn restart(&mut self) {
        let fresh = Self::new(self.ridges.experts, self.convex);
        *self = Self { guards: self.guards, restarted: self.guards.outcomes, ..fresh };
    }

    pub fn issued(&self) -> &Issued {
        &self.last.issued
    }

    #[inline(always)]
    fn is_convex(&self, score: Score) -> bool {
        self.convex || score.of_probabilities()
    }

    #[inline(always)]
    fn prior(&self, score: Score) -> &'static Cells {
        if self.is_convex(score) { &CONVEX_PRIOR } else { &PRIOR }
    }

    /// The median's weights depend on the forecasts, so weights in advance do without it.
    pub fn leave_out_median(&mut self, score: Score) {
        if !score.of_probabilities() {
            self.trust.leave_out(MEDIAN, self.prior(score));
        }
    }

    pub fn rearranged(&self, sources: &[Option<usize>]) -> Self {
        Self {
            mlpol: self.mlpol.rearranged(sources),
            share: self.share.rearranged(sources),
            ridges: self.ridges.rearranged(sources),
            last: Last::default(),
            ..*self
        }
    }

    pub fn is_possible(&self, experts: usize) -> bool {
        self.guards.is_possible()
            && self.scale.is_possible()
            && self.mlpol.is_possible(experts)
            && self.share.is_possible(experts)
            && self.ridges.is_possible(experts)
            && self.trust.is_possible()
            && self.offsets.is_possible()
    }

    /// Adds the members' weights in proportion to their trust. Returns their predictions, less
    /// the median. The median's own weights are left to `complete`.
    #[inline(always)]
    fn consult<V: Lanes, const S: bool>(
        &mut self,
        width: Width<V, S>,
        convex: bool,
        trust: &Cells,
        weights: &mut [Cells],
    ) -> V {
        let (row, mut members) = (width.own(&self.last.deviations), [0.0; LANES]);
        let (mass, mlpol) = self.mlpol.weigh(width, row, weights);
        let factor = width.splat(trust.0[MLPOL]) / mass;
        for weight in &mut *weights {
            weight.set(width.load(weight) * factor);
        }
        members[MLPOL] = mlpol.lane(0);
        members[SHARE] = self.share.contribute(width, row, trust.0[SHARE], weights);
        if !convex {
            let extras = [self.scale.error, self.last.issued.residual];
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
    #[inline(always)]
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
        let members = (members + centre).max(low).min(high);
        let blend =
            (((members - centre) * width.load(&trust)).sum_lanes() + centre).max(low).min(high);
        let (corrected, correction) = self.offsets.apply(width, blend, low, high);
        let prediction = if convex { blend } else { (blend + correction).max(low).min(high) };
        let mut weighted = width.splat(0.0);
        for (deviation, weight) in width.beside(&self.last.deviations, weights) {
            let deviation = width.load(deviation);
            weighted = weighted + width.if_present(deviation, deviation * width.load(weight));
        }
        let last = &mut self.last;
        last.offset = if convex { 0.0 } else { prediction.lane(0) - centre - total(weighted) };
        members.store(&mut last.issued.members);
        corrected.store(&mut last.issued.corrected);
        (last.issued.blend, last.issued.prediction) = (blend.lane(0), prediction.lane(0));
        last.issued.outcomes = self.guards.outcomes;
        prediction
    }

    #[inline(always)]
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
        let z = self.guards.tame(
            y,
            span,
            blend,
            if score.of_probabilities() { 0.0 } else { self.scale.error },
        );
        if (self.guards.review() || first_change) && !score.of_probabilities() {
            return self.restart();
        }
        // Errors this small are ties, so that rounding never decides the sign of a step.
        let ties = 1e-14 * (span.low.abs() + span.high.abs() + z.abs());
        let blend = if (blend - z).abs() <= ties { z } else { blend };
        // A round that every expert got right, as in a run of zeros, says nothing.
        self.guards.all_were_right = span.miss(y) <= ties + 1e-6 * self.scale.error;
        if self.guards.all_were_right {
            return;
        }
        let worst = self.share.score(width, score, row, z);
        let Some(steps) = self.scale.observe(score, blend, z, worst, lag) else {
            return;
        };
        let own = centre + mlpol;
        let slope = if (own - z).abs() <= ties { 0.0 } else { score.slope(own, z) };
        self.mlpol.restart_beyond(STALE_REGRET * steps.worst_loss);
        let regrets =
            Regret::Gradient { prediction: width.splat(mlpol), slope: width.splat(slope) };
        self.mlpol.charge(width, deviations, regrets);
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
