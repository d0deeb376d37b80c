//! Moving data through a job in bounded memory.

mod fields;
mod input;
mod source;

pub(crate) use fields::{FieldReader, FieldWriter};
pub(crate) use input::{Input, truncated};
pub use source::Source;

use crate::Result;

/// The bytes of values that a streamed job holds in each of its two batches.
pub(crate) fn batch_bytes() -> usize {
    (rayon::current_num_threads() * (8 << 20)).min(128 << 20)
}

/// How a field is cut into batches: across `axis`, at multiples of `thickness`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slabs {
    pub axis: usize,
    pub thickness: usize,
}

impl Slabs {
    /// The length along the axis of a batch of a field that is not empty.
    pub fn batch_len(self, shape: &[usize], value_bytes: usize) -> usize {
        let layer_bytes = shape.iter().product::<usize>() / shape[self.axis] * value_bytes;
        (batch_bytes() / layer_bytes / self.thickness).max(1) * self.thickness
    }
}

/// Takes each item through three stages, in order. While the thread pool does `work` on one item,
/// the calling thread stores the one before and loads the one after.
///
/// Each item has the use of one of two buffers.
pub(crate) fn pipeline<Item, Loaded: Send, Done: Send>(
    mut items: impl Iterator<Item = Item>,
    mut load: impl FnMut(Item, &mut Vec<u8>) -> Result<Loaded>,
    work: impl Fn(Loaded, &mut Vec<u8>) -> Result<Done> + Sync,
    mut store: impl FnMut(Done, &[u8]) -> Result<()>,
) -> Result<()> {
    let (mut pool_buffer, mut own_buffer) = (Vec::new(), Vec::new());
    let (mut loaded, mut done) = (None, None);
    loop {
        let mut worked = None;
        let next = rayon::in_place_scope(|scope| {
            if let Some(loaded) = loaded.take() {
                scope.spawn(|_| worked = Some(work(loaded, &mut pool_buffer)));
            }
            done.take().map_or(Ok(()), |done| store(done, &own_buffer))?;
            items.next().map(|item| load(item, &mut own_buffer)).transpose()
        });
        (done, loaded) = (worked.transpose()?, next?);
        if done.is_none() && loaded.is_none() {
            return Ok(());
        }
        std::mem::swap(&mut pool_buffer, &mut own_buffer);
    }
}
