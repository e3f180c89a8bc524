//! Reads a column that is not nested, from PLAIN and dictionary pages, which are nearly all that writers make.
//!
//! The library finds the pages, and has its own reader for every other case. Unlike that, this one gives a dictionary's
//! keys for filters to judge, builds only the rows that are asked for, and never decompresses a page that has none.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::concat;
use bytes::Bytes;
use osmia_records::Codec;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::plain::{ForTheLibrary, Pick, Plain};
use super::runs::Runs;
use crate::columnar::{Cause, FileCursor, FlatColumn};
use crate::filter::{Dictionary, Values};

const MALFORMED: &str = "a page is malformed";

pub(super) struct Chunk {
    pages: SerializedPageReader<FileCursor>,
    plain: Plain,
    is_optional: bool,
    /// The library is told that such pages are not compressed. Our snappy is quicker, and its LZ4 fails on large pages.
    own_codec: Option<Compression>,
    rows: u64,
    dictionary: Option<Arc<Dictionary>>,
    /// Has the rows from `at` to `end`.
    page: Option<DataPage>,
    at: u64,
    end: u64,
}

struct DataPage {
    /// A bit for each row, set if it has a value.
    present: Option<Runs>,
    values: Stored,
}

enum Stored {
    Keys(Runs),
    Plain(Bytes),
}

impl Chunk {
    pub fn new(source: &FileCursor, chunk: &ColumnChunkMetaData, rows: u64, plain: Plain) -> Result<Self, Cause> {
        let own_codec = Some(chunk.compression()).filter(|it| matches!(it, Compression::SNAPPY | Compression::LZ4));
        let told = chunk.clone().into_builder();
        let told = if own_codec.is_some() { told.set_compression(Compression::UNCOMPRESSED) } else { told }.build()?;
        let pages = SerializedPageReader::new(Arc::new(source.clone()), &told, rows as usize, None)?;
        let is_optional = chunk.column_descr().max_def_level() > 0;
        Ok(Self { pages, plain, is_optional, own_codec, rows, dictionary: None, page: None, at: 0, end: 0 })
    }

    fn decompressed(&self, bytes: Bytes) -> Result<Bytes, Cause> {
        Ok(match self.own_codec.filter(|_| !bytes.is_empty()) {
            None => bytes,
            Some(Compression::SNAPPY) => osmia_records::snappy_block(&bytes)?.into(),
            Some(_) => osmia_records::decompressed(Codec::HadoopLz4, &bytes).map_err(|_| ForTheLibrary)?.into(),
        })
    }

    /// Moves on to `row`. Returns whether its page is of a kind that can be read here.
    fn seek(&mut self, row: u64) -> Result<bool, Cause> {
        while self.end <= row {
            let next = self.pages.peek_next_page()?.ok_or("it holds fewer rows than it declares")?;
            let rows = if next.is_dict { 0 } else { next.num_levels.ok_or(MALFORMED)? as u64 };
            (self.at, self.end, self.page) = (self.end, self.end.saturating_add(rows), None);
            if self.end > self.rows {
                return Err("it holds more rows than it declares".into());
            }
            if !next.is_dict && self.end <= row {
                self.pages.skip_next_page()?;
            } else if !self.load_page()? {
                return Ok(false);
            }
        }
        let (page, count) = (self.page.as_mut().ok_or(MALFORMED)?, (row - self.at) as usize);
        let count = match &mut page.present {
            Some(present) => present.bits(count)?.finish().count_set_bits(),
            None => count,
        };
        match &mut page.values {
            Stored::Keys(keys) => keys.skip(count)?,
            Stored::Plain(bytes) => drop(self.plain.split_off(bytes, count)?),
        }
        self.at = row;
        Ok(true)
    }

    fn load_page(&mut self) -> Result<bool, Cause> {
        let split =
            |bytes: &mut Bytes, size: usize| (size <= bytes.len()).then(|| bytes.split_to(size)).ok_or(MALFORMED);
        let (levels, values, encoding) = match self.pages.get_next_page()?.ok_or(MALFORMED)? {
            Page::DictionaryPage {
                buf, num_values, encoding: Encoding::PLAIN | Encoding::PLAIN_DICTIONARY, ..
            } => {
                let all = Pick { count: num_values as usize, places: None, nulls: None };
                self.dictionary = Some(Dictionary::new(self.plain.read(&mut self.decompressed(buf)?, all)?));
                return Ok(true);
            }
            Page::DataPage { buf, encoding, .. } if !self.is_optional => {
                (Bytes::new(), self.decompressed(buf)?, encoding)
            }
            Page::DataPage { buf, encoding, def_level_encoding: Encoding::RLE, .. } => {
                let mut bytes = self.decompressed(buf)?;
                let size = u32::from_le_bytes(split(&mut bytes, 4)?.as_ref().try_into()?);
                (split(&mut bytes, size as usize)?, bytes, encoding)
            }
            Page::DataPageV2 { mut buf, encoding, def_levels_byte_len, rep_levels_byte_len, is_compressed, .. } => {
                split(&mut buf, rep_levels_byte_len as usize)?;
                let levels = split(&mut buf, def_levels_byte_len as usize)?;
                (levels, if is_compressed { self.decompressed(buf)? } else { buf }, encoding)
            }
            _ => return Ok(false),
        };
        let values = match encoding {
            Encoding::PLAIN => Stored::Plain(values),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                let (width, keys) = values.split_first().unwrap_or((&0, &[]));
                Stored::Keys(Runs::new(keys, *width)?)
            }
            _ => return Ok(false),
        };
        self.page = Some(DataPage { present: self.is_optional.then(|| Runs::new(&levels, 1)).transpose()?, values });
        Ok(true)
    }

    /// Of the page's next `count` rows, the `chosen` ones.
    fn read_in_page(&mut self, count: usize, chosen: Option<&[u32]>) -> Result<Values, Cause> {
        let page = self.page.as_mut().ok_or(MALFORMED)?;
        self.at += count as u64;
        let present = page.present.as_mut().map(|present| present.bits(count)).transpose()?.map(|mut it| it.finish());
        let stored = present.as_ref().map_or(count, BooleanBuffer::count_set_bits);
        if stored == 0 {
            return Ok(Values::Plain(new_null_array(&self.plain.data_type, chosen.map_or(count, <[u32]>::len))));
        }
        let (places, nulls) = present.filter(|_| stored < count).map(|it| places_of(it, stored, chosen)).unzip();
        let pick = Pick { count: stored, places: places.as_deref().or(chosen), nulls };
        let keys = match (&mut page.values, pick.places) {
            (Stored::Plain(bytes), _) => return self.plain.read(bytes, pick).map(Values::Plain),
            (Stored::Keys(keys), Some(places)) => keys.values_at(stored, places)?,
            (Stored::Keys(keys), None) => keys.values(stored)?,
        };
        let dictionary = self.dictionary.clone().ok_or("its dictionary is missing")?;
        let size = u32::try_from(dictionary.values.len())?;
        if keys.iter().fold(false, |is_beyond, key| is_beyond | (*key >= size)) {
            return Err("a key lies beyond its dictionary".into());
        }
        Ok(Values::Keyed(UInt32Array::try_new(keys.into(), pick.nulls)?, dictionary))
    }
}

impl FlatColumn for Chunk {
    fn read(&mut self, rows: Range<u64>, chosen: Option<&[u32]>) -> Result<Option<Values>, Cause> {
        self.read_pages(rows, chosen).or_else(|cause| if cause.is::<ForTheLibrary>() { Ok(None) } else { Err(cause) })
    }
}

impl Chunk {
    fn read_pages(&mut self, rows: Range<u64>, mut chosen: Option<&[u32]>) -> Result<Option<Values>, Cause> {
        let (mut pieces, mut next) = (Vec::new(), rows.start);
        while next < rows.end && chosen.is_none_or(|chosen| !chosen.is_empty()) {
            // Pages before the next chosen row are passed over.
            let first = chosen.and_then(<[u32]>::first).map_or(next, |row| rows.start + u64::from(*row));
            let start = if first < self.end || self.end == next && first == next { next.max(self.at) } else { first };
            if !self.seek(start)? {
                return Ok(None);
            }
            next = self.end.min(rows.end);
            let (offset, end) = ((start - rows.start) as u32, (next - rows.start) as u32);
            let here = chosen.as_mut().and_then(|all| all.split_off(..all.partition_point(|row| *row < end)));
            let moved: Option<Vec<u32>> =
                here.filter(|_| offset > 0).map(|it| it.iter().map(|row| row - offset).collect());
            pieces.push(self.read_in_page((next - start) as usize, moved.as_deref().or(here))?);
        }
        joined(pieces).map(Some)
    }
}

fn joined(mut pieces: Vec<Values>) -> Result<Values, Cause> {
    if let Some(only) = (pieces.len() == 1).then(|| pieces.pop()).flatten() {
        return Ok(only);
    }
    if let Some(Values::Keyed(_, first)) = pieces.first() {
        let keys = pieces.iter().map(|piece| match piece {
            Values::Keyed(keys, dictionary) if Arc::ptr_eq(dictionary, first) => Some(keys as &dyn Array),
            _ => None,
        });
        if let Some(keys) = keys.collect::<Option<Vec<_>>>() {
            return Ok(Values::Keyed(concat(&keys)?.as_primitive().clone(), first.clone()));
        }
    }
    let arrays = pieces.into_iter().map(Values::into_array).collect::<Result<Vec<ArrayRef>, _>>()?;
    Ok(Values::Plain(concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?))
}

/// For each chosen row, the index of its value among the `stored` ones; and which of those rows are NULL.
fn places_of(present: BooleanBuffer, stored: usize, chosen: Option<&[u32]>) -> (Vec<u32>, NullBuffer) {
    let words: Vec<u64> = present.bit_chunks().iter_padded().collect();
    let (last, mut count) = (stored as u32 - 1, 0);
    let Some(chosen) = chosen else {
        let mut places = vec![0; present.len()];
        for (places, word) in places.chunks_mut(64).zip(words) {
            for (bit, place) in places.iter_mut().enumerate() {
                (*place, count) = (last.min(count), count + (word >> bit) as u32 % 2);
            }
        }
        return (places, NullBuffer::new(present));
    };
    osmia_records::cpu::with_wide_vectors(
        #[inline(always)]
        || {
            let before: Vec<u32> = words.iter().map(|word| (count, count += word.count_ones()).0).collect();
            let place = |row: usize| before[row / 64] + (words[row / 64] & ((1 << (row % 64)) - 1)).count_ones();
            let has_value = |row: usize| words[row / 64] >> (row % 64) & 1 == 1;
            let nulls = BooleanBuffer::collect_bool(chosen.len(), |index| has_value(chosen[index] as usize));
            (chosen.iter().map(|row| place(*row as usize).min(last)).collect(), NullBuffer::new(nulls))
        },
    )
}
