//! The tables that the plane coders look up. Their layouts are in `shaders/zfp/planes`.

/// A table's name in the device's cache, its length and its contents.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub name: &'static str,
    pub words: u32,
    pub build: fn() -> Vec<u32>,
}

macro_rules! table {
    ($entry:ident, $words:expr) => {
        Table {
            name: concat!("zfp_", stringify!($entry)),
            words: $words,
            build: || (0..$words).map($entry).collect(),
        }
    };
}

pub(super) const ENCODE: Table = table!(doubled_ones, 256);
pub(super) const DECODE: Table = table!(parsed_tokens, 256);
pub(super) const ENCODE_SHORT: Table = table!(short_plane_code, 5 * 16);
pub(super) const DECODE_SHORT: Table = table!(parsed_short_plane, 5 * 256);

/// The coefficients of a one-dimensional block.
const SHORT: u32 = 4;

fn doubled_ones(byte: u32) -> u32 {
    let (mut code, mut length) = (0, 0);
    for bit in (0..8).map(|at| byte >> at & 1) {
        code |= (3 * bit) << length;
        length += 1 + bit;
    }
    code | length << 16
}

fn parsed_tokens(byte: u32) -> u32 {
    let (mut used, mut width, mut met_last, mut bits) = (0, 0, false, 0);
    while !met_last && used + (byte >> used & 1) < 8 {
        let bit = byte >> used & 1;
        met_last = byte >> used & 3 == 1;
        bits |= bit << width;
        used += 1 + bit;
        width += 1;
    }
    used | width << 8 | u32::from(met_last) << 16 | bits << 24
}

/// The shortest code that reads as this plane, which is the one that zfp writes.
fn short_plane_code(index: u32) -> u32 {
    let (significant, plane) = (index / 16, index % 16);
    let parses = (0..128).map(|code| (code, read_short_plane(significant, code, 7)));
    let mut matches = parses.filter(|(_, parse)| parse.plane == plane);
    matches
        .next()
        .map_or(0, |(code, parse)| parse.used | (16 * parse.significant) << 8 | code << 16)
}

fn parsed_short_plane(index: u32) -> u32 {
    let (significant, marked) = (index / 256, (index % 256).max(1));
    let parse = read_short_plane(significant, marked, marked.ilog2());
    parse.used | parse.significant << 8 | parse.plane << 28
}

struct ShortPlane {
    plane: u32,
    used: u32,
    significant: u32,
}

/// Reads one plane from at most `budget` bits of `code`.
fn read_short_plane(mut significant: u32, code: u32, budget: u32) -> ShortPlane {
    let mut used = significant.min(budget);
    let mut plane = code & !(!0 << used);
    let mut next_bit = || {
        let bit = (used < budget).then(|| code >> used & 1 == 1);
        used += u32::from(bit.is_some());
        bit
    };
    while significant < SHORT && next_bit() == Some(true) {
        while significant < SHORT - 1 && next_bit() == Some(false) {
            significant += 1;
        }
        plane |= 1 << significant;
        significant += 1;
    }
    ShortPlane { plane, used, significant }
}
