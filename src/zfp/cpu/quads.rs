//! The groups of four rows that one pass of a transform combines.

use super::tile::tile_rows;

/// Every row of a tile's batches, each of which has one for each place `x + 4y + 16z + 64w`.
pub(super) struct Quads(Vec<[u8; 4]>);

impl Quads {
    /// Groups the rows of a batch whose numbers differ in one base-4 digit. The groups are listed
    /// by the digits above it, and then by those below.
    pub fn new(dims: usize, digit: usize, row_with_number: impl Fn(usize) -> u8) -> Self {
        let places = (1 << (2 * dims)) - 1;
        let row = |count: usize| {
            let turned = (count & places) << (2 * digit);
            (count & !places) as u8 + row_with_number((turned & places) | (turned >> (2 * dims)))
        };
        let quad = |first: usize| [row(first), row(first + 1), row(first + 2), row(first + 3)];
        Self((0..tile_rows(dims)).step_by(4).map(quad).collect())
    }

    /// The groups of as many batches as `rows` holds.
    #[inline(always)]
    pub fn within<V>(&self, rows: &[V]) -> impl Iterator<Item = [usize; 4]> + use<'_, V> {
        self.0[..rows.len() / 4]
            .iter()
            .map(|&[i, j, k, l]| [i.into(), j.into(), k.into(), l.into()])
    }

    /// Applies `step` to each group.
    #[inline(always)]
    pub fn update<V: Copy>(&self, rows: &mut [V], step: impl Fn([V; 4]) -> [V; 4]) {
        for [i, j, k, l] in self.within(rows) {
            [rows[i], rows[j], rows[k], rows[l]] = step([rows[i], rows[j], rows[k], rows[l]]);
        }
    }
}
