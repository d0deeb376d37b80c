//! The groups of four rows that one pass of a transform combines.

/// Every row of a batch, which has one for each place `x + 4y + 16z + 64w` in a block.
pub(super) struct Quads(Vec<[u8; 4]>);

impl Quads {
    /// Groups the rows whose numbers differ in one base-4 digit. The groups are listed by the
    /// digits above it, and then by those below.
    pub fn new(dims: usize, digit: usize, row_with_number: impl Fn(usize) -> u8) -> Self {
        let size = 1 << (2 * dims);
        let row = |others: usize, own: usize| {
            let turned = (4 * others + own) << (2 * digit);
            row_with_number((turned & (size - 1)) | (turned >> (2 * dims)))
        };
        Self((0..size / 4).map(|others| [0, 1, 2, 3].map(|own| row(others, own))).collect())
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = [usize; 4]> {
        self.0.iter().map(|&[i, j, k, l]| [i.into(), j.into(), k.into(), l.into()])
    }

    #[inline(always)]
    pub fn update<V: Copy>(&self, rows: &mut [V], step: impl Fn([V; 4]) -> [V; 4]) {
        for [i, j, k, l] in self.iter() {
            [rows[i], rows[j], rows[k], rows[l]] = step([rows[i], rows[j], rows[k], rows[l]]);
        }
    }
}
