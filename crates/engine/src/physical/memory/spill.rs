//! Spill files without names, which the system frees however the process ends.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::pin::Pin;
use std::sync::Arc;

use bytes::Bytes;
use datafusion::common::Result;
use datafusion::execution::{SpillFile, SpillWriter, TempFileFactory};
use futures::{Stream, stream};
use osmia_tables::spool::cannot_spill;

const READ_SIZE: usize = 128 << 10;

pub(super) struct Unnamed;

struct Spill(Arc<File>);

impl TempFileFactory for Unnamed {
    fn create_temp_file(&self, _: &str) -> Result<Arc<dyn SpillFile>> {
        Ok(Arc::new(Spill(Arc::new(tempfile::tempfile().map_err(explain)?))))
    }
}

impl SpillFile for Spill {
    fn size(&self) -> Option<u64> {
        self.0.metadata().ok().map(|metadata| metadata.len())
    }

    /// It leaves the file's position to the writer, which may not have finished.
    fn read_stream(&self) -> Result<Pin<Box<dyn Stream<Item = Result<Bytes>> + Send>>> {
        let (file, mut offset) = (self.0.clone(), 0);
        let mut read = move || -> Result<Option<Bytes>> {
            let mut chunk = vec![0; READ_SIZE];
            let size = file.read_at(&mut chunk, offset).map_err(explain)?;
            chunk.truncate(size);
            offset += size as u64;
            Ok((size > 0).then(|| Bytes::from(chunk)))
        };
        Ok(Box::pin(stream::iter(std::iter::from_fn(move || read().transpose()))))
    }

    fn open_writer(&self) -> Result<Box<dyn SpillWriter>> {
        Ok(Box::new(Self(self.0.clone())))
    }
}

impl Write for Spill {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.as_ref().write(bytes).map_err(explain)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl SpillWriter for Spill {
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

fn explain(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), cannot_spill(&std::env::temp_dir(), &error))
}
