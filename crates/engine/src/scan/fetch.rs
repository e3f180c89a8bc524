//! Opens a split's files, ahead of their turns where that is slow.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use datafusion::common::runtime::SpawnedTask;
use futures::{Stream, StreamExt, stream};
use osmia_formats::InputFile;
use osmia_tables::splits::Member;
use osmia_tables::store::{self, is_local};
use osmia_types::Result;

use super::reader::SplitReader;

/// Small files are fetched this many to a task, by this many tasks at once.
const FILES_A_FETCH: usize = 64;
const FETCHES: usize = 2;
/// A file that opens sooner came from the system's cache, and another thread would only slow it.
const SLOW_OPEN: Duration = Duration::from_micros(50);
/// This many remote files are on their way for each split, unless their first blocks take this much memory.
const FILES_AHEAD: usize = 96;
const BYTES_AHEAD: u64 = 16 << 20;

impl SplitReader {
    /// Each member in its turn, with its file's index.
    pub(super) fn opened(
        self: Arc<Self>,
        members: Vec<Member>,
    ) -> impl Stream<Item = (usize, Result<InputFile>)> + Send {
        let is_slow = Arc::new(AtomicBool::new(false));
        let fetched = match members.iter().all(|member| is_local(self.files[member.file].path())) {
            true => self.clone().fetch(members, is_slow.clone()).boxed(),
            false => stream::iter(self.clone().fetch_remote(members)).boxed(),
        };
        fetched.map(move |(member, file)| (member.file, file.unwrap_or_else(|| self.open_timed(&member, &is_slow))))
    }

    fn open(&self, member: &Member) -> Result<InputFile> {
        store::open(&self.stores, self.files[member.file].clone(), member.range.clone(), Some(&self.tracker))
    }

    fn open_timed(&self, member: &Member, is_slow: &AtomicBool) -> Result<InputFile> {
        let (start, file) = (Instant::now(), self.open(member));
        is_slow.store(start.elapsed() > SLOW_OPEN, Relaxed);
        file
    }

    /// Each member, opened already if it is small and the last to be opened was slow. A large file waits for its turn, so
    /// as to hold no descriptor.
    fn fetch(
        self: Arc<Self>,
        members: Vec<Member>,
        is_slow: Arc<AtomicBool>,
    ) -> impl Stream<Item = (Member, Option<Result<InputFile>>)> + Send {
        let groups = stream::iter(members).chunks(FILES_A_FETCH).map(move |group| {
            let (reader, is_slow) = (self.clone(), is_slow.clone());
            async move {
                let is_small = |member: &Member| reader.files[member.file].size <= store::SMALL_FILE;
                let is_early = group.len() > 1 && is_slow.load(Relaxed);
                let small: Vec<_> =
                    group.iter().map(|member| (is_early && is_small(member)).then(|| member.clone())).collect();
                let any_small = small.iter().any(Option::is_some);
                let open = move || {
                    small.iter().map(|member| Some(reader.open_timed(member.as_ref()?, &is_slow))).collect::<Vec<_>>()
                };
                // If the task fails, each file is opened in its turn and fails there.
                let fetched =
                    if any_small { SpawnedTask::spawn_blocking(open).await.unwrap_or_default() } else { Vec::new() };
                stream::iter(group.into_iter().zip(fetched.into_iter().chain(std::iter::repeat_with(|| None))))
            }
        });
        groups.buffered(FETCHES).flatten()
    }

    /// Each member, opened already if it is remote, which takes no time and starts to fetch it.
    fn fetch_remote(
        self: Arc<Self>,
        members: Vec<Member>,
    ) -> impl Iterator<Item = (Member, Option<Result<InputFile>>)> + Send {
        let (mut waiting, mut ahead, mut bytes) = (members.into_iter(), VecDeque::new(), 0);
        std::iter::from_fn(move || {
            while ahead.len() < FILES_AHEAD && bytes < BYTES_AHEAD {
                let Some(member) = waiting.next() else { break };
                let file = &self.files[member.file];
                let (cost, opened) =
                    (file.size.min(osmia_stores::BLOCK), (!is_local(file.path())).then(|| self.open(&member)));
                bytes += cost;
                ahead.push_back((member, opened, cost));
            }
            let (member, opened, cost) = ahead.pop_front()?;
            bytes -= cost;
            Some((member, opened))
        })
    }
}
