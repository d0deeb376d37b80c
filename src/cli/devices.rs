//! `gpress devices`.

use std::io::{self, Write};

use anyhow::Result;
use gpress::Device;

pub fn run() -> Result<()> {
    let mut out = io::stdout().lock();
    for (index, device) in Device::list().iter().enumerate() {
        let mut details = vec![device.driver.as_str()];
        details.extend(device.pci_address.as_deref());
        details.extend(device.software.then_some("software"));
        writeln!(out, "{index}  {:4}  {} [{}]", device.backend, device.name, details.join(", "))?;
    }
    for note in Device::notes() {
        writeln!(out, "note: {note}")?;
    }
    Ok(())
}
