//! Seeded arrays of the four types that zfp codes.

use gpress::{Array, DType, Order};

pub const TYPES: [DType; 4] = [DType::F32, DType::F64, DType::I32, DType::I64];

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.bits() % bound
    }

    /// From -1 to 1.
    pub fn signed(&mut self) -> f64 {
        self.bits() as i64 as f64 / 2f64.powi(63)
    }
}

/// All kinds are finite, and neither so small nor so large that C's arithmetic overflows.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Smooth,
    Noise,
    /// Mostly zeros, so that whole blocks are empty.
    Sparse,
    Constant,
    /// Magnitudes that differ by many binades, within blocks and between them.
    Wide,
    /// Small whole numbers, which take few planes.
    Steps,
}

pub const KINDS: [Kind; 6] =
    [Kind::Smooth, Kind::Noise, Kind::Sparse, Kind::Constant, Kind::Wide, Kind::Steps];

pub fn field(dtype: DType, shape: &[usize], kind: Kind, seed: u64) -> Array {
    let mut random = Random(seed);
    let phase = random.signed();
    let bits = 8 * dtype.size() as i32;
    let (scale, binades) = match dtype {
        DType::F32 => (if matches!(kind, Kind::Wide) { 2f64.powi(90) } else { 300.0 }, 150),
        DType::F64 => (if matches!(kind, Kind::Wide) { 2f64.powi(900) } else { 300.0 }, 1800),
        _ => (2f64.powi(bits - 2) * 0.999, bits as u64),
    };
    let mut binade = 0;
    from_fn(dtype, shape, |index| match kind {
        Kind::Smooth => {
            let (mut rest, mut angle) = (index, phase);
            for (axis, len) in shape.iter().enumerate().rev() {
                angle += (rest % len) as f64 * 0.02 * (axis + 1) as f64;
                rest /= len;
            }
            scale * (0.6 + 0.4 * angle.sin())
        }
        Kind::Noise => scale * random.signed(),
        Kind::Sparse if random.below(100) == 0 => scale * random.signed(),
        Kind::Sparse => 0.0,
        Kind::Constant => scale * phase,
        Kind::Wide => {
            if random.below(20) == 0 {
                binade = random.below(binades) as i32;
            }
            let value = (1.0 + random.signed().abs()).copysign(random.signed()) / 2.0;
            let down = binade + random.below(20) as i32;
            value * scale * 0.5f64.powi(down / 2) * 0.5f64.powi(down - down / 2)
        }
        Kind::Steps => random.below(7) as f64 - 2.0,
    })
}

/// The array with `value(i)` at flat index `i`, cast to the type.
pub fn from_fn(dtype: DType, shape: &[usize], mut value: impl FnMut(usize) -> f64) -> Array {
    from_bits(dtype, shape, |index| match (dtype, value(index)) {
        (DType::F32, value) => (value as f32).to_bits().into(),
        (DType::F64, value) => value.to_bits(),
        (_, value) => value as i64 as u64,
    })
}

/// The array with the low bits of `bits(i)` at flat index `i`.
pub fn from_bits(dtype: DType, shape: &[usize], mut bits: impl FnMut(usize) -> u64) -> Array {
    let mut array = Array::zeros(dtype, shape, Order::C).unwrap();
    for (index, value) in array.bytes_mut().chunks_mut(dtype.size()).enumerate() {
        value.copy_from_slice(&bits(index).to_le_bytes()[..dtype.size()]);
    }
    array
}
