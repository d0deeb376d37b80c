//! Help, wrong usage and the list of devices.

use super::Folder;

#[test]
fn devices_lists_an_adapter_and_the_cpu() {
    let listing = Folder::new().ok("devices");
    let backends: Vec<_> =
        listing.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert!(backends.contains(&"wgpu") && backends.contains(&"cpu"), "{listing}");
}

#[test]
fn a_misspelt_subcommand_gets_a_suggestion() {
    Folder::new().fails("devises", "'devices'");
}
