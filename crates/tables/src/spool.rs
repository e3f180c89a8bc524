//! Batches of rows that wait on disk, in a file without a name, which the system frees however the process ends.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::RecordBatch;
use arrow::buffer::{Buffer, MutableBuffer};
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;
use osmia_types::memory::compacted;
use osmia_types::{Error, ErrorKind, Result};

/// Any thread may add batches and read them. The file is made for the first.
pub struct Spool {
    folder: PathBuf,
    file: OnceLock<io::Result<File>>,
    size: AtomicU64,
}

/// Where a batch lies in its spool.
#[derive(Debug, Clone, Copy)]
pub struct Spooled {
    offset: u64,
    size: usize,
}

impl Spool {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, file: OnceLock::new(), size: AtomicU64::new(0) }
    }

    fn with_file(&self, work: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        let failure = |error: &io::Error| Error::new(ErrorKind::Storage, cannot_spill(&self.folder, error));
        let file = self.file.get_or_init(|| tempfile::tempfile_in(&self.folder)).as_ref().map_err(failure)?;
        work(file).map_err(|error| failure(&error))
    }

    pub fn add(&self, batch: &RecordBatch) -> Result<Spooled> {
        let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
        writer.write(&compacted(batch)?)?;
        let bytes = writer.into_inner()?;
        let offset = self.size.fetch_add(bytes.len() as u64, Relaxed);
        self.with_file(|file| file.write_all_at(&bytes, offset)).map(|()| Spooled { offset, size: bytes.len() })
    }

    pub fn read(&self, Spooled { offset, size }: Spooled) -> Result<RecordBatch> {
        let mut bytes = MutableBuffer::from_len_zeroed(size);
        self.with_file(|file| file.read_exact_at(&mut bytes, offset))?;
        let batch = StreamDecoder::new().decode(&mut Buffer::from(bytes))?;
        batch.ok_or_else(|| Error::new(ErrorKind::Storage, "rows that were spilled to disk are gone"))
    }
}

pub fn cannot_spill(folder: &Path, error: &io::Error) -> String {
    format!("cannot spill to {}: {error}; set TMPDIR to a folder with room, or raise --memory-limit", folder.display())
}
