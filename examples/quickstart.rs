//! Compresses a small field with missing values, and reads all of it and then a part back.

use gpress::zfp::Mode;
use gpress::{ArrayView, Codec, Device, Reader};

fn main() -> gpress::Result<()> {
    let shape = [64, 128, 128];
    let mut values: Vec<f32> = (0..shape.iter().product())
        .map(|i: usize| ((i % 128) as f32 * 0.05).sin() + ((i / 128 % 128) as f32 * 0.03).cos())
        .collect();
    values[1000] = f32::NAN;

    let device = Device::auto();
    let bytes =
        device.compress(&ArrayView::new(&values, &shape)?, &Codec::Zfp(Mode::Accuracy(1e-3)))?;
    println!("{} bytes became {}", size_of_val(&values[..]), bytes.len());

    let restored = device.decompress(&bytes)?;
    let restored = restored.values::<f32>()?;
    let error = values.iter().zip(restored).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
    println!("the largest error is {error:e}, and value 1000 is still {}", restored[1000]);

    let corner = Reader::new(&bytes)?.region(&[0..1, 0..2, 0..2])?.read(&device)?;
    println!("the corner holds {:?}", corner.values::<f32>()?);
    Ok(())
}
