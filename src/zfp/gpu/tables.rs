//! The tables that the plane coders look up. Their layouts are in `shaders/zfp/planes`.

/// A table's name in the device's cache, and its contents.
#[derive(Clone, Copy)]
pub(super) struct Table {
    pub name: &'static str,
    pub build: fn() -> Vec<u32>,
}

macro_rules! table {
    ($entry:ident, $words:expr) => {
        Table {
            name: concat!("zfp_", stringify!($entry)),
            build: || (0..$words).map($entry).collect(),
        }
    };
}

pub(super) const ENCODE: Table = table!(doubled_ones, 256);
pub(super) const DECODE: Table = table!(parsed_tokens, (STEP + 1) * (2 << STEP));
pub(super) const ENCODE_SHORT: Table = table!(short_plane_code, 5 * 16);
pub(super) const DECODE_SHORT: Table = table!(parsed_short_plane, 5 * 256);

/// The bits that one look-up in [`DECODE`] parses.
pub(super) const STEP: u32 = 10;
/// The coefficients of a one-dimensional block.
const SHORT: u32 = 4;

fn doubled_ones(byte: u32) -> u32 {
    (0..8).rev().fold(0, |code, at| if byte >> at & 1 == 1 { code << 2 | 3 } else { code << 1 })
}

fn parsed_tokens(index: u32) -> u32 {
    let (row, window) = (index / (2 << STEP), (index % (2 << STEP)).max(1));
    let (length, left) = (window.ilog2(), if row == 0 { u32::MAX } else { STEP + 1 - row });
    let tokens = read_tokens(window, length, left, length < STEP);
    tokens.used | u32::from(tokens.finished) << 7 | tokens.bits << 8 | tokens.width << 28
}

/// The shortest code that reads as this plane, which is the one that zfp writes.
fn short_plane_code(index: u32) -> u32 {
    let (significant, plane) = (index / 16, index % 16);
    let parses = (0..128).map(|code| (code, read_short_plane(significant, code, 7)));
    let mut matches = parses.filter(|(_, parse)| parse.bits == plane);
    matches.next().map_or(0, |(code, parse)| parse.used | (16 * parse.width) << 8 | code << 16)
}

fn parsed_short_plane(index: u32) -> u32 {
    let (significant, window) = (index / 256, (index % 256).max(1));
    let parse = read_short_plane(significant, window, window.ilog2());
    parse.used | parse.width << 8 | parse.bits << 28
}

/// `width` coefficients' `bits`, from `used` bits of code.
#[derive(Default)]
struct Parse {
    bits: u32,
    width: u32,
    used: u32,
    finished: bool,
}

/// Reads a whole plane from at most `budget` bits of `code`.
fn read_short_plane(significant: u32, code: u32, budget: u32) -> Parse {
    let verbatim = significant.min(budget);
    let tested = u32::from(significant < SHORT && verbatim < budget);
    let used = verbatim + tested;
    let rest = match code >> verbatim & tested {
        0 => Parse::default(),
        _ => read_tokens(code >> used, budget - used, SHORT - significant, true),
    };
    Parse {
        bits: code & !(!0 << verbatim) | rest.bits << significant,
        width: significant + rest.width,
        used: used + rest.used,
        finished: true,
    }
}

/// Reads tokens for at most `left` coefficients from `length` bits of `code`. Unless the block
/// `ends` with those bits, a token that they cut is left for later.
fn read_tokens(code: u32, length: u32, left: u32, ends: bool) -> Parse {
    let mut parse = Parse::default();
    while !parse.finished {
        let rest = length - parse.used;
        let token = code >> parse.used & !(!0 << rest.min(2));
        let implied = parse.width + 1 == left || (ends && rest == 0);
        let size = if implied { 0 } else { 1 + (token & 1) };
        if size > rest && !ends {
            break;
        }
        parse.finished = implied || token == 1;
        parse.bits |= (u32::from(implied) | token & 1) << parse.width;
        parse.used += size.min(rest);
        parse.width += 1;
    }
    parse
}
