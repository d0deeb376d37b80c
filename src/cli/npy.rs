//! The header of NumPy's .npy files.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gpress::{DType, Layout, Order};
use npyz::{Endianness, NpyHeader, TypeChar, TypeStr, WriteOptions, WriterBuilder};

/// How every .npy file starts.
pub const MAGIC: &[u8] = b"\x93NUMPY";

/// What a header says of the values after it.
pub struct Header {
    pub layout: Layout,
    pub big_endian: bool,
}

/// Reads up to the first value. `reinterpret` replaces the file's type with one of the same width.
pub fn read_header(reader: impl Read, reinterpret: Option<DType>) -> Result<Header> {
    let header = parse(reader).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => anyhow!("the .npy header is truncated"),
        // The parser's further lines draw the place of the error.
        _ => anyhow!(
            "the .npy header is damaged: {}",
            error.to_string().lines().next().unwrap_or("")
        ),
    })?;
    let npyz::DType::Plain(stored) = header.dtype() else {
        bail!("structured arrays are not supported: save each field as an array of its own");
    };
    let dtype = element_type(&stored, reinterpret)?;
    let shape = header.shape().iter().map(|&len| len.try_into()).collect::<Result<Vec<_>, _>>()?;
    let order = match header.order() {
        npyz::Order::C => Order::C,
        npyz::Order::Fortran => Order::Fortran,
    };
    let big_endian = stored.endianness() == Endianness::Big;
    Ok(Header { layout: Layout::dense(dtype, &shape, order)?, big_endian })
}

/// Writes the header for the values of a dense array.
pub fn write_header(writer: impl Write, layout: &Layout) -> Result<()> {
    let dtype = layout.dtype();
    let stored = format!("<{}{}", type_char(dtype).to_str(), dtype.size()).parse()?;
    let shape: Vec<u64> = layout.shape().iter().map(|&len| len as u64).collect();
    let order = match layout.order() {
        Some(Order::Fortran) => npyz::Order::Fortran,
        _ => npyz::Order::C,
    };
    WriteOptions::new_header_only()
        .dtype(npyz::DType::Plain(stored))
        .shape(&shape)
        .order(order)
        .writer(writer)
        .write_header_only()?;
    Ok(())
}

fn parse(mut reader: impl Read) -> io::Result<NpyHeader> {
    let mut magic_and_length = [0; 10];
    reader.read_exact(&mut magic_and_length)?;
    NpyHeader::from_reader(magic_and_length.chain(WithoutLongs(reader)))
}

/// Blanks the L in a shape such as `(2L, 3L)` from Python 2, which NumPy reads and npyz does not.
struct WithoutLongs<R>(R);

impl<R: Read> Read for WithoutLongs<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(into)?;
        into[..len].iter_mut().filter(|byte| **byte == b'L').for_each(|byte| *byte = b' ');
        Ok(len)
    }
}

fn element_type(stored: &TypeStr, reinterpret: Option<DType>) -> Result<DType> {
    use TypeChar::{ByteStr, Complex, Object, UnicodeStr};
    let (kind, size) = (stored.type_char(), stored.size_field() as usize);
    ensure!(
        !matches!(kind, Complex | Object | ByteStr | UnicodeStr) && size <= 8,
        "NumPy's type '{stored}' is not supported: only integers and floats of up to 64 bits are"
    );
    if let Some(dtype) = reinterpret {
        let asked = dtype.size();
        ensure!(
            asked == size,
            "--dtype {dtype} takes {asked} bytes a value, but the file's '{stored}' takes {size}"
        );
        return Ok(dtype);
    }
    let mut known = DType::ALL.iter().copied().filter(|&dtype| dtype != DType::Bf16);
    known.find(|&dtype| type_char(dtype) == kind && dtype.size() == size).with_context(|| {
        format!("NumPy's type '{stored}' needs --dtype to name a type of the same width")
    })
}

/// NumPy has no bf16, so its bits are saved as u16.
fn type_char(dtype: DType) -> TypeChar {
    match dtype {
        DType::F16 | DType::F32 | DType::F64 => TypeChar::Float,
        DType::I8 | DType::I16 | DType::I32 | DType::I64 => TypeChar::Int,
        _ => TypeChar::Uint,
    }
}
