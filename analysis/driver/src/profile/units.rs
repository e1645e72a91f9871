//! Numbers as the words of a profile show them.

use itertools::Itertools;

/// `1,234,567`
pub fn count(count: u64) -> String {
    count.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// `512 B` or `1.5 MiB`
pub fn bytes(bytes: u64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    match bytes.max(1).ilog(1024) {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}", bytes as f64 / 1024u64.pow(power) as f64, UNITS[power as usize]),
    }
}

/// `42%`, or `<1%`
pub fn share(part: u64, whole: u64) -> String {
    let percent = 100.0 * part as f64 / whole.max(1) as f64;
    if part > 0 && percent < 1.0 { "<1%".to_owned() } else { format!("{percent:.0}%") }
}

/// `once`, or `1,024 times`
pub fn times(times: u64) -> String {
    if times == 1 { "once".to_owned() } else { format!("{} times", count(times)) }
}
