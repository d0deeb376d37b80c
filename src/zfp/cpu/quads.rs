//! The groups of four rows that one pass of a transform combines.

use super::tile::tile_rows;

/// Every row of a tile's batches, each of which has one for each place `x + 4y + 16z + 64w`.
pub(super) struct Quads {
    /// Batch by batch, so the groups of the first batches name only those batches' rows.
    groups: Vec<[u8; 4]>,
    /// The highest place in a block.
    places: usize,
}

impl Quads {
    /// Groups the rows of a batch whose numbers differ in one base-4 digit. The groups are listed
    /// by the digits above it, and then by those below.
    pub fn new(dims: usize, digit: usize, row_with_number: impl Fn(usize) -> u8) -> Self {
        let places = (1 << (2 * dims)) - 1;
        let row = |count: usize| {
            let turned = (count & places) << (2 * digit);
            let place = row_with_number((turned & places) | (turned >> (2 * dims)));
            (count & !places) as u8 | (place & places as u8)
        };
        let quad = |first: usize| [row(first), row(first + 1), row(first + 2), row(first + 3)];
        Self { groups: (0..tile_rows(dims)).step_by(4).map(quad).collect(), places }
    }

    /// The groups of as many batches as `rows` holds.
    #[inline(always)]
    pub fn within<V>(&self, rows: &[V]) -> impl Iterator<Item = [usize; 4]> + use<'_, V> {
        assert!(rows.len() & self.places == 0, "batches are whole");
        self.groups[..rows.len() / 4]
            .iter()
            .map(|&[i, j, k, l]| [i.into(), j.into(), k.into(), l.into()])
    }

    /// Applies `step` to each group.
    #[inline(always)]
    pub fn update<V: Copy>(&self, rows: &mut [V], step: impl Fn([V; 4]) -> [V; 4]) {
        let (quads, first) = (self.within(rows), rows.as_mut_ptr());
        for quad in quads {
            let [a, b, c, d] = quad.map(|row| first.wrapping_add(row));
            // SAFETY: `within` names only rows that `rows` holds.
            unsafe { [*a, *b, *c, *d] = step([*a, *b, *c, *d]) };
        }
    }
}
