//! Copies between any two layouts, by halving until a piece fits the cache.

use super::Layout;

/// A piece this small stays in the first-level cache even when it is transposed.
const TILE_VALUES: usize = 1024;
/// Below this, handing half to another thread costs more than it saves.
const PARALLEL_BYTES: usize = 1 << 20;

/// One axis of a copy, with its steps in bytes. `to` is never negative.
#[derive(Clone, Copy)]
struct Axis {
    len: usize,
    from: isize,
    to: usize,
}

/// Copies between layouts of one type and shape that fit their buffers.
pub(super) fn strided(from: &[u8], source: &Layout, to: &mut [u8], target: &Layout) {
    if source.is_empty() {
        return;
    }
    let size = source.dtype().size();
    let mut start = (source.offset() * size) as isize;
    let mut axes = Vec::new();
    for (i, &len) in source.shape().iter().enumerate().filter(|(_, len)| **len > 1) {
        let mut step = source.strides()[i] * size as isize;
        if target.strides()[i] < 0 {
            start += step * (len - 1) as isize;
            step = -step;
        }
        axes.push(Axis { len, from: step, to: target.strides()[i].unsigned_abs() * size });
    }
    axes.sort_by_key(|axis| axis.to);
    axes.dedup_by(|outer, inner| {
        let joins = outer.to == inner.to * inner.len
            && Some(outer.from) == inner.from.checked_mul(inner.len as isize);
        if joins {
            inner.len *= outer.len;
        }
        joins
    });
    let to = &mut to[target.span()];
    match size {
        1 => halve::<1>(from, start, to, &mut axes),
        2 => halve::<2>(from, start, to, &mut axes),
        4 => halve::<4>(from, start, to, &mut axes),
        _ => halve::<8>(from, start, to, &mut axes),
    }
}

fn halve<const SIZE: usize>(from: &[u8], start: isize, to: &mut [u8], axes: &mut [Axis]) {
    let values: usize = axes.iter().map(|axis| axis.len).product();
    if values <= TILE_VALUES {
        return rows::<SIZE>(from, start, to, axes);
    }
    let last = axes.iter().rposition(|axis| axis.len > 1).unwrap_or(0);
    let inner_reach: usize = axes[..last].iter().map(|axis| (axis.len - 1) * axis.to).sum();
    let transposes = axes[1..].iter().any(|axis| axis.from.abs() < axes[0].from.abs());
    // Slabs thinner than a cache line would make every thread of a transpose read every line.
    let thick = !transposes || axes[last].len * SIZE >= 128;
    if values * SIZE > PARALLEL_BYTES && inner_reach + SIZE <= axes[last].to && thick {
        let Axis { len, from: step, to: pitch } = axes[last];
        let (low, high) = to.split_at_mut(len / 2 * pitch);
        let (mut first, mut second) = (axes.to_vec(), axes.to_vec());
        first[last].len = len / 2;
        second[last].len = len - len / 2;
        rayon::join(
            || halve::<SIZE>(from, start, low, &mut first),
            || halve::<SIZE>(from, start + (len / 2) as isize * step, high, &mut second),
        );
    } else if transposes {
        let longest = (0..axes.len()).max_by_key(|&i| axes[i].len).unwrap_or(0);
        let Axis { len, from: step, to: pitch } = axes[longest];
        for (skip, part) in [(0, len / 2), (len / 2, len - len / 2)] {
            axes[longest].len = part;
            halve::<SIZE>(from, start + skip as isize * step, &mut to[skip * pitch..], axes);
        }
        axes[longest].len = len;
    } else {
        rows::<SIZE>(from, start, to, axes);
    }
}

fn rows<const SIZE: usize>(from: &[u8], start: isize, to: &mut [u8], axes: &[Axis]) {
    match *axes {
        [] => to[..SIZE].copy_from_slice(&from[start as usize..][..SIZE]),
        [row] if row.from == SIZE as isize && row.to == SIZE => {
            to[..row.len * SIZE].copy_from_slice(&from[start as usize..][..row.len * SIZE]);
        }
        [row] => {
            for i in 0..row.len {
                let at = (start + i as isize * row.from) as usize;
                to[i * row.to..][..SIZE].copy_from_slice(&from[at..][..SIZE]);
            }
        }
        [ref inner @ .., outer] => {
            for i in 0..outer.len {
                rows::<SIZE>(from, start + i as isize * outer.from, &mut to[i * outer.to..], inner);
            }
        }
    }
}
