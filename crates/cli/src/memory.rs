//! Holds the whole process to `--memory-limit`, including what no operator counts.

use std::time::Duration;

use osmia::{Error, ErrorKind, Monitor};

/// For the program itself and for rows on their way. It leaves some of the promised 200 MB for the time it takes to stop.
/// Unoptimised code takes about 60 MB more.
const ALLOWANCE: u64 = if cfg!(debug_assertions) { 240 << 20 } else { 180 << 20 };
const INTERVAL: Duration = Duration::from_millis(4);

/// From now on, a statement fails if the process grows past the limit. It does nothing where there is no `/proc`.
pub fn guard(monitor: Monitor, limit: u64) {
    let watch = move || {
        let mut before = 0;
        while let Some(now) = resident() {
            // What a failed statement has left is not the next one's fault.
            if now > limit.saturating_add(ALLOWANCE).max(before) {
                let message = "the statement needs more memory than the limit allows; raise --memory-limit, or lower \
                               --threads or osmia.batch.size";
                monitor.fail(Error::new(ErrorKind::Memory, message));
            }
            before = now;
            std::thread::sleep(INTERVAL);
        }
    };
    drop(std::thread::Builder::new().spawn(watch));
}

fn resident() -> Option<u64> {
    let pages: u64 = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}
