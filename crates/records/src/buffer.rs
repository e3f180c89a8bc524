//! A byte buffer whose memory is reused, so that it is neither zeroed nor faulted in again for each block or file.

use std::cell::RefCell;
use std::ops::Deref;

const POOLED_BUFFERS: usize = 6;
const POOLED_SIZE: usize = 4 << 20;
/// Growing to this by steps would touch twice the memory.
const USUAL_SIZE: usize = 1 << 20;

thread_local! {
    /// A thread's own are still in its core's cache.
    static POOL: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Debug, Default)]
pub(crate) struct Buffer {
    /// Outside `start..end` this holds stale bytes.
    memory: Vec<u8>,
    start: usize,
    end: usize,
}

impl Buffer {
    /// An empty one, before whose bytes this many more can be put.
    pub fn after(size: usize) -> Self {
        let mut buffer = Self::default();
        buffer.room(size);
        (buffer.start, buffer.end) = (size, size);
        buffer
    }

    /// Room for `size` more bytes, which count once they are committed.
    #[inline]
    pub fn room(&mut self, size: usize) -> &mut [u8] {
        if self.memory.is_empty() {
            let new = || Vec::with_capacity(USUAL_SIZE);
            self.memory = POOL.try_with(|pool| pool.borrow_mut().pop()).ok().flatten().unwrap_or_else(new);
        }
        let end = self.end + size;
        if self.memory.len() < end {
            self.memory.resize(end, 0);
        }
        &mut self.memory[self.end..end]
    }

    #[inline]
    pub fn commit(&mut self, size: usize) {
        self.end += size;
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.room(bytes.len()).copy_from_slice(bytes);
            self.commit(bytes.len());
        }
    }

    /// It copies its own bytes and not the `later` ones, if those have room before them.
    pub fn append(&mut self, mut later: Self) {
        let Some(start) = later.start.checked_sub(self.len()) else { return self.extend(&later) };
        later.memory[start..later.start].copy_from_slice(self);
        later.start = start;
        *self = later;
    }

    pub fn clear(&mut self) {
        self.end = self.start;
    }

    pub fn remove_front(&mut self, size: usize) {
        if size > 0 {
            self.memory.copy_within(self.start + size..self.end, self.start);
            self.end -= size;
        }
    }
}

impl From<&[u8]> for Buffer {
    fn from(bytes: &[u8]) -> Self {
        let mut buffer = Self::default();
        buffer.extend(bytes);
        buffer
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.memory[self.start..self.end]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if (1..=POOLED_SIZE).contains(&self.memory.capacity()) {
            let _ = POOL.try_with(|pool| {
                let mut pool = pool.borrow_mut();
                if pool.len() < POOLED_BUFFERS {
                    pool.push(std::mem::take(&mut self.memory));
                }
            });
        }
    }
}
