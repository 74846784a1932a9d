//! The matrix-vector product, for each way of laying weights out in lanes.

use std::ops::Range;

use super::Matrix;
use super::blocks::{LONG, Sources};
use crate::numeric::{LANES, Lanes, Linear, Planes, Weight, Wide};

type Isa<W> = <<W as Weight>::Lanes as Lanes>::Isa;

impl Matrix {
    /// The product with a single vector that holds every input.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn times_vector<W: Weight>(&self, input: W) -> W {
        let corner = W::view(&self.corner);
        let mut terms = [input; LANES];
        for lane in 0..W::Lanes::COUNT {
            terms[lane] = input.spread(lane) * W::load(input.isa(), corner, lane * LANES);
        }
        // Adding in pairs keeps the chain from one round to the next short.
        let mut count = W::Lanes::COUNT;
        while count > 1 {
            count /= 2;
            for lane in 0..count {
                terms[lane] = terms[lane] + terms[lane + count];
            }
        }
        terms[0]
    }

    /// Whether its entries may not all stay in the second-level cache.
    pub fn outgrows_the_cache(&self) -> bool {
        self.by_output.indices.len() >= 1 << 16
    }

    /// Products for eight separate inputs at once: input `i` of each is the `i`-th vector.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn times_each_lane<W: Weight>(&self, input: &Planes, outputs: &mut [W]) {
        let (matrix, values) = (&self.by_output, W::view(self.values()));
        for (output, ends) in outputs.iter_mut().zip(matrix.starts.windows(2)) {
            let isa = output.isa();
            let mut sum = W::zero(isa);
            for entry in ends[0]..ends[1] {
                let source = W::load(isa, input, matrix.indices[entry] as usize * LANES);
                sum = source.mul_add(W::broadcast(isa, values, entry), sum);
            }
            *output = sum;
        }
    }

    /// The product with the inputs that start at `offset`, given to `emit` eight outputs at a time.
    ///
    /// A product that goes `backwards` starts with what the one before left in the cache.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn times<W: Weight>(
        &self,
        isa: Isa<W>,
        (input, offset): (&Planes, usize),
        scratch: &mut Planes,
        backwards: bool,
        mut emit: impl FnMut(usize, W),
    ) {
        let blocks = self.blocks();
        let (outputs, inputs) = self.by_output.shape();
        let unit = if W::WIDE && blocks.has_long_blocks {
            narrow::<W::Lanes>(isa, input, offset..offset + inputs, scratch)
        } else {
            Lanes::splat(isa, 0.0)
        };
        let coefficients = W::view(&blocks.coefficients);
        for turn in 0..blocks.blocks.len() {
            let block = if backwards { blocks.blocks.len() - 1 - turn } else { turn };
            let (start, sources) = &blocks.blocks[block];
            if let Sources::Each(range) = sources
                && (!W::WIDE || range.len() >= LONG)
            {
                let values =
                    if W::WIDE { &scratch.mantissas[..] } else { &input.mantissas[offset..] };
                let sum: W::Lanes = dense_sum(
                    isa,
                    &values[range.clone()],
                    &blocks.coefficients.linear.mantissas[*start..],
                );
                if !W::WIDE {
                    emit(block, W::from_linear(sum));
                    continue;
                }
                let spare =
                    W::Lanes::indices(isa).at_least(sum.constant((outputs - block * LANES) as f64));
                if W::Lanes::all(spare | sum.at_least(sum.constant(Linear::FLOOR))) {
                    let exact = Wide::from_linear(sum).scaled(unit);
                    emit(block, W::from_parts(exact.mantissa, exact.exponent));
                    continue;
                }
            }
            emit(block, sparse_sum(isa, sources, (input, offset), (coefficients, *start)));
        }
    }
}

/// Writes wide inputs as plain floats in units of the largest, and returns that unit's exponent.
#[cfg_attr(not(debug_assertions), inline(always))]
fn narrow<V: Lanes>(isa: V::Isa, input: &Planes, range: Range<usize>, linear: &mut Planes) -> V {
    compiled!(V, isa, {
        linear.make_room::<Linear<V>>(range.len().next_multiple_of(LANES));
        let mut unit = Wide::<V>::zero(isa).exponent;
        for offset in range.clone().step_by(LANES) {
            unit = unit.max(Wide::<V>::load(isa, input, offset).tidy().exponent);
        }
        let unit = unit.max_lanes();
        for offset in range.clone().step_by(LANES) {
            let value = Wide::<V>::load(isa, input, offset).tidy().in_units(unit);
            Linear(value).flushed().store(linear, offset - range.start);
        }
        unit
    })
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn dense_sum<V: Lanes>(isa: V::Isa, inputs: &[f64], coefficients: &[f64]) -> V {
    // Several sums hide the latency of multiply-add.
    const SUMS: usize = 4;
    let mut sums = [V::splat(isa, 0.0); SUMS];
    let (terms, _) = coefficients[..inputs.len() * LANES].as_chunks::<LANES>();
    let (whole_terms, last_terms) = terms.as_chunks::<SUMS>();
    let (whole_inputs, last_inputs) = inputs.as_chunks::<SUMS>();
    for (terms, inputs) in whole_terms.iter().zip(whole_inputs) {
        for sum in 0..SUMS {
            sums[sum] = V::load(isa, &terms[sum]).mul_add(V::splat(isa, inputs[sum]), sums[sum]);
        }
    }
    for (term, &input) in last_terms.iter().zip(last_inputs) {
        sums[0] = V::load(isa, term).mul_add(V::splat(isa, input), sums[0]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn sparse_sum<W: Weight>(
    isa: Isa<W>,
    sources: &Sources,
    (input, offset): (&Planes, usize),
    (coefficients, start): (&Planes, usize),
) -> W {
    let mut sum = W::zero(isa);
    for term in 0..sources.terms() {
        let source = match sources {
            Sources::Each(range) => W::broadcast(isa, input, offset + range.start + term),
            Sources::Windows(starts) => W::load(isa, input, offset + starts[term]),
            Sources::Scattered(indices) => W::gather(isa, input, offset, &indices[term]),
        };
        let product = source * W::load(isa, coefficients, start + term * LANES);
        sum = if term == 0 { product } else { sum + product };
    }
    sum
}
