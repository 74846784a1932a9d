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
mod round;
mod scale;
mod share;
mod spikes;
mod switch;

use serde::{Deserialize, Serialize};

use super::blocks::{Cells, bounded};
use super::rules::mlpol::Mlpol;
use super::{LARGEST_VALUE, Score};
use crate::numeric::LANES;
use guards::{Guards, Span};
use median::Median;
use offset::Offsets;
use ridge::Ridges;
use scale::Scale;
use share::Share;
use spikes::Spikes;
use switch::Switch;

/// The members' lanes.
const MEDIAN: usize = 0;
const MLPOL: usize = 1;
const SHARE: usize = 2;
const SLOW: usize = 3;
const FAST: usize = 4;
const PRIOR: Cells = Cells([0.1, 0.4, 0.2, 0.27, 0.03, 0.0, 0.0, 0.0]);
const CONVEX_PRIOR: Cells = Cells([0.1, 0.6, 0.3, 0.0, 0.0, 0.0, 0.0, 0.0]);
/// A mean of probabilities is far less robust than a median.
const PROBABILITY_PRIOR: Cells = Cells([0.03, 0.77, 0.2, 0.0, 0.0, 0.0, 0.0, 0.0]);
/// No error, or bias that follows from errors, is larger than this.
const LARGEST_ERROR: f64 = 1000.0 * LARGEST_VALUE;

/// What was predicted at the time. Switches score these, and never replayed predictions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Issued {
    members: [f64; LANES],
    blend: f64,
    /// The blend under each offset.
    corrected: [f64; LANES],
    /// The prediction before spikes were restored, which is what the offsets answer for.
    prediction: f64,
    /// The mean forecast's last error, and the number of outcomes learned.
    residual: f64,
    outcomes: u64,
}

impl Issued {
    pub fn is_possible(&self) -> bool {
        let rest = [self.blend, self.prediction, self.residual];
        [&self.members[..], &self.corrected, &rest].iter().all(|all| bounded(all, LARGEST_ERROR))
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
    spikes: Spikes,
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
            spikes: Spikes::default(),
            last: Last::default(),
        }
    }

    #[cold]
    fn restart(&mut self) {
        let fresh = Self::new(self.ridges.experts, self.convex);
        *self = Self { guards: self.guards, restarted: self.guards.outcomes, ..fresh };
    }

    /// Roughly the bytes that it takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + 100 * (self.ridges.experts + LANES) + self.ridges.size()
    }

    pub fn free_buffers(&mut self) {
        self.last = Last::default();
        self.share.free_buffers();
        self.ridges.free_buffers();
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
        match (score.of_probabilities(), self.convex) {
            (true, _) => &PROBABILITY_PRIOR,
            (false, true) => &CONVEX_PRIOR,
            (false, false) => &PRIOR,
        }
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

    pub fn is_possible(&self, experts: usize, convex: bool) -> bool {
        self.convex == convex
            && self.restarted <= self.guards.outcomes
            && self.guards.is_possible()
            && self.scale.is_possible()
            && self.mlpol.is_possible(experts, true)
            && self.share.is_possible(experts)
            && self.ridges.is_possible(experts)
            && self.trust.is_possible()
            && self.offsets.is_possible()
            && self.spikes.is_possible()
    }
}
