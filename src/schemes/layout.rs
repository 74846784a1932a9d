//! What the lanes of a vector stand for.
//!
//! Recursions see weights as a slice of *cells*, each one vector. With one rate a cell holds
//! several states. With a learned rate it holds one state under eight rates.

use std::convert::identity as inlined;

use crate::numeric::{Isa, LANES, Lanes, Planes, Weight, X2, X4, X8};

pub trait Layout {
    type Lanes<S: Isa>: Lanes<Isa = S>;
    /// Whether lanes stand for rates.
    const RATES: bool = false;
    /// Whether one cell holds a whole band, which then stays in a register.
    const SMALL: bool = false;

    /// Whether the number of cells is known at compile time.
    const UNROLLED: bool = Self::SMALL;

    /// The number of cells in a band.
    fn width(states: usize) -> usize;

    /// The room for a row with one value for each state.
    #[inline(always)]
    fn stride(states: usize) -> usize {
        if Self::RATES { row_stride(states) } else { Self::width(states) * LANES }
    }

    /// Reads `cells` cells of some values, one for each state from `start` on, that all rates share.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn shared<W: Weight>(
        isa: <W::Lanes as Lanes>::Isa,
        values: &Planes,
        start: usize,
        cells: usize,
    ) -> impl Fn(usize) -> W + Copy {
        // Slices of just that length let the compiler drop the bounds checks of a loop over cells.
        let mantissas = &values.mantissas[start..];
        let exponents = if W::WIDE { &values.exponents[start..] } else { mantissas };
        let (scalars, vectors) = if Self::RATES { (cells, 0) } else { (0, cells) };
        let cut = |plane| {
            (
                &<[f64]>::as_chunks::<1>(plane).0[..scalars],
                &<[f64]>::as_chunks::<LANES>(plane).0[..vectors],
            )
        };
        let (mantissas, exponents) = (cut(mantissas), cut(exponents));
        inlined(
            #[inline(always)]
            move |cell: usize| match Self::RATES {
                true => W::from_parts(
                    Lanes::splat(isa, mantissas.0[cell][0]),
                    Lanes::splat(isa, exponents.0[cell][0]),
                ),
                false => W::from_parts(
                    Lanes::load(isa, &mantissas.1[cell]),
                    Lanes::load(isa, &exponents.1[cell]),
                ),
            },
        )
    }

    /// The total over all states, from the sum of their cells.
    #[inline(always)]
    fn total<W: Weight>(sum: W) -> W {
        if Self::RATES { sum } else { sum.sum_lanes() }
    }
}

/// One rate, and at most `N` states.
pub struct Few<const N: usize>;
/// One rate, and any number of states.
pub struct Many;
/// Many rates, and `N` states, or any number if `N` is 0.
pub struct Rates<const N: usize>;

macro_rules! few {
    ($($count:literal in $vector:ident),*) => {$(
        impl Layout for Few<$count> {
            type Lanes<S: Isa> = $vector<S>;
            const SMALL: bool = true;

            #[inline(always)]
            fn width(_: usize) -> usize {
                1
            }

            #[inline(always)]
            fn stride(_: usize) -> usize {
                $count
            }
        }
    )*};
}
few!(2 in X2, 4 in X4, 8 in X8);

impl Layout for Many {
    type Lanes<S: Isa> = X8<S>;

    #[inline(always)]
    fn width(states: usize) -> usize {
        states.div_ceil(LANES)
    }
}

impl<const N: usize> Layout for Rates<N> {
    type Lanes<S: Isa> = X8<S>;
    const RATES: bool = true;
    const UNROLLED: bool = N > 0;

    #[inline(always)]
    fn width(states: usize) -> usize {
        if N == 0 { states } else { N }
    }
}

/// The room that a row of one value for each state takes: a whole number of the narrowest vectors that fit.
#[inline(always)]
pub fn row_stride(states: usize) -> usize {
    match states {
        ..=2 => 2,
        3..=4 => 4,
        _ => states.next_multiple_of(LANES),
    }
}

/// Evaluates `body` with the type `L` as the one-rate layout for this many states.
macro_rules! with_layout {
    ($states:expr, $layout:ident => $body:expr) => {{
        use $crate::schemes::layout::{Few, Many};
        match $states {
            ..=2 => {
                type $layout = Few<2>;
                $body
            }
            3..=4 => {
                type $layout = Few<4>;
                $body
            }
            5..=8 => {
                type $layout = Few<8>;
                $body
            }
            _ => {
                type $layout = Many;
                $body
            }
        }
    }};
}
pub(crate) use with_layout;
