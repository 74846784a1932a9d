//! The description of one column in one segment, once its ends are known.

use std::collections::BTreeMap;

use ndarray::ArrayView1;

use super::Family;
use super::scale::{quantiles, spread};

/// The resistant line comes from at most this many values.
const SAMPLE: usize = 31;
/// Measurements further from the resistant line, in noise deviations, are left out.
const CUTOFF: f64 = 6.0;
const MAD_TO_DEVIATION: f64 = 1.4826;

/// The shape of a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A constant.
    Level,
    /// A straight line.
    Trend,
    /// Fixed frequencies of categories.
    Categories,
    /// Nothing but gaps.
    Missing,
}

/// One column in one segment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// Its shape.
    pub kind: Kind,
    /// The fitted value at the segment's first row, or the code of the commonest category.
    pub value: f64,
    /// The change of the fitted value from one row to the next.
    pub slope: f64,
    /// The deviation around the fit, without outliers, or the share of the other categories.
    pub noise: f64,
}

impl Fit {
    const MISSING: Self =
        Self { kind: Kind::Missing, value: f64::NAN, slope: f64::NAN, noise: f64::NAN };

    /// `noise` is the whole column's, which settles what an outlier is where most values are tied.
    pub(super) fn of(values: ArrayView1<f64>, family: Family, noise: f64) -> Self {
        let fit = match family {
            Family::Real => Line::resistant(values, noise).map(|line| line.refit(values, CUTOFF)),
            // A rate is a mean, however skewed the counts are.
            Family::Counts => {
                Line::resistant(values, 1.0).map(|line| line.refit(values, f64::INFINITY))
            }
            Family::Categories => commonest(values),
        };
        fit.unwrap_or(Self::MISSING)
    }
}

fn present(values: ArrayView1<'_, f64>) -> impl Iterator<Item = (f64, f64)> {
    let points = values.into_iter().enumerate().map(|(row, &value)| (row as f64, value));
    points.filter(|(_, value)| !value.is_nan())
}

fn commonest(values: ArrayView1<f64>) -> Option<Fit> {
    let mut counts = BTreeMap::new();
    present(values).for_each(|(_, code)| *counts.entry(code as u32).or_insert(0u64) += 1);
    let (&code, &count) = counts.iter().rev().max_by_key(|(_, count)| **count)?;
    let noise = 1.0 - count as f64 / counts.values().sum::<u64>() as f64;
    Some(Fit { kind: Kind::Categories, value: code.into(), slope: 0.0, noise })
}

/// A line through `(row, value)`, with the deviation around it.
struct Line {
    row: f64,
    value: f64,
    slope: f64,
    noise: f64,
}

impl Line {
    /// A rough line that outliers cannot move, from the medians of a sample.
    fn resistant(values: ArrayView1<f64>, least_noise: f64) -> Option<Self> {
        let mut sample: Vec<_> =
            spread(values.len(), SAMPLE).map(|row| (row as f64, values[row])).collect();
        if sample.iter().any(|(_, value)| value.is_nan()) {
            sample = present(values).collect();
            super::scale::thin(&mut sample, SAMPLE);
        }
        let (row, half) = (sample.get(sample.len() / 2)?.0, sample.len() / 2);
        let slopes = sample
            .iter()
            .zip(&sample[sample.len() - half..])
            .map(|(a, b)| (b.1 - a.1) / (b.0 - a.0));
        let slope = if half < 3 { 0.0 } else { median(slopes) };
        let slope = if (slope * values.len() as f64).is_finite() { slope } else { 0.0 };
        let centred = || sample.iter().map(|(own_row, value)| value - slope * (own_row - row));
        let value = median(centred());
        let noise = MAD_TO_DEVIATION * median(centred().map(|own| (own - value).abs()));
        Some(Self {
            row,
            value,
            slope,
            noise: noise.max(least_noise).clamp(f64::MIN_POSITIVE, f64::MAX),
        })
    }

    /// Least squares on the values within `cutoff` deviations, as a trend only if BIC prefers one.
    fn refit(&self, values: ArrayView1<f64>, cutoff: f64) -> Fit {
        let per_noise = self.noise.recip();
        let residuals = present(values).map(|(row, value)| {
            let t = row - self.row;
            (t, (value - self.value - self.slope * t) * per_noise)
        });
        let sums = Sums::of(residuals.filter(|(_, residual)| residual.abs() <= cutoff));
        let extra = if sums.tt > 0.0 { sums.ty / sums.tt } else { 0.0 };
        let slope = self.slope * per_noise + extra;
        let around_trend = (sums.yy - extra * sums.ty).max(0.0);
        let around_level = around_trend + slope * slope * sums.tt;
        let mean = self.value + self.slope * sums.t + self.noise * sums.y;
        let (kind, slope, squares, parameters) =
            match sums.prefers_trend(around_level, around_trend) {
                true => (Kind::Trend, slope * self.noise, around_trend, 2.0),
                false => (Kind::Level, 0.0, around_level, 1.0),
            };
        let noise = self.noise * (squares / (sums.count - parameters).max(1.0)).sqrt();
        Fit { kind, value: mean - slope * (self.row + sums.t), slope, noise }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut room = [0.0; SAMPLE];
    let count = room.iter_mut().zip(values).map(|(place, value)| *place = value).count();
    quantiles(&mut room[..count], [0.5])[0]
}

/// Means and centred sums of products of points `(t, y)`, both of which are near 0 on average.
#[derive(Default)]
struct Sums {
    count: f64,
    t: f64,
    y: f64,
    tt: f64,
    ty: f64,
    yy: f64,
    /// The sum of the squared moves of `y`.
    moves: f64,
}

impl Sums {
    fn of(points: impl Iterator<Item = (f64, f64)>) -> Self {
        let (mut sums, mut last) = (Self::default(), None);
        for (t, y) in points {
            (sums.count, sums.t, sums.y) = (sums.count + 1.0, sums.t + t, sums.y + y);
            (sums.tt, sums.ty, sums.yy) = (sums.tt + t * t, sums.ty + t * y, sums.yy + y * y);
            sums.moves += (y - last.replace(y).unwrap_or(y)).powi(2);
        }
        let (t, y) = (sums.t / sums.count.max(1.0), sums.y / sums.count.max(1.0));
        Self {
            tt: sums.tt - t * sums.t,
            ty: sums.ty - t * sums.y,
            yy: sums.yy - y * sums.y,
            t,
            y,
            ..sums
        }
    }

    /// Residuals with memory count as fewer points, by way of Durbin and Watson's statistic.
    fn prefers_trend(&self, around_level: f64, around_trend: f64) -> bool {
        let roughness = (self.moves / around_trend).min(2.0);
        let points = (self.count * roughness / (4.0 - roughness)).max(3.0);
        self.count >= 3.0 && points * (around_level / around_trend).ln() > points.ln() + 3.0
    }
}
