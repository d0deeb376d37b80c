//! Help, wrong usage and the list of devices.

use super::{Folder, folder_with, sample};

#[test]
fn devices_lists_an_adapter_and_the_cpu() {
    let listing = Folder::new().ok("devices");
    let backends: Vec<_> =
        listing.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert!(backends.contains(&"wgpu") && backends.contains(&"cpu"), "{listing}");
}

#[test]
fn a_device_is_chosen_as_the_list_shows_it() {
    let folder = folder_with(&sample());
    let listing = folder.ok("devices");
    let cpu = listing.lines().position(|line| line.contains(" cpu ")).unwrap();
    folder.ok(&format!("compress a.npy --device {cpu} --backend cpu -o a.gpz"));
    folder.fails(&format!("compress a.npy --device {cpu} --backend wgpu"), "backend cpu");
    folder.fails("compress a.npy --device abacus", "abacus");
}

#[test]
fn standard_error_stays_empty_unless_a_log_is_asked_for() {
    let folder = Folder::new();
    let log = |filter| folder.command("devices").env("GPRESS_LOG", filter).output().unwrap().stderr;
    assert_eq!(String::from_utf8_lossy(&folder.run("devices", &[]).stderr), "");
    assert!(!log("debug").is_empty());
}

#[test]
fn a_misspelt_subcommand_gets_a_suggestion() {
    Folder::new().fails("devises", "'devices'");
}
