//! Records as JSON lines.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use osmia_formats::choose;
use osmia_formats::detection::{Sample, best_models, check_not_run_together};
use osmia_formats::report::{describe, plural};
use osmia_records::{Block, Codec, Damage, Event, Extent, Framing, Layout, Options, Reader, Sieve, sniff};
use osmia_serdes::protobuf::{Model, write_json, write_json_without_schema};
use osmia_tables::store::{self, Exclusions};
use osmia_types::{Error, ErrorKind, Result};

use crate::survey::{Kind, identify, is_text};
use crate::{SchemaChoice, judge, settings_of};

const STANDARD_INPUT: &str = "standard input";
/// `--at` reads a smaller file from its start.
const SMALL_FILE: u64 = 8 << 20;

#[derive(Debug, Default)]
pub struct CatOptions {
    pub schema: SchemaChoice,
    pub framing: Option<String>,
    pub codec: Option<String>,
    /// Only the record at this offset.
    pub at: Option<u64>,
    pub hiveconf: Vec<(String, String)>,
}

type ReadAt<'a> = &'a mut dyn FnMut(u64, &mut [u8]) -> Result<usize>;

/// Prints the records of a file, folder or glob; or with no `path`, of standard input. It goes on after damage as
/// `on.error=skip` does, tells `warn` of it, and fails at the end.
pub fn cat(path: Option<&str>, options: &CatOptions, out: &mut dyn Write, warn: &mut dyn FnMut(&str)) -> Result<()> {
    let settings = settings_of(&options.hiveconf)?;
    let stores = &settings.stores();
    let (models, max_size) = (options.schema.models(&settings)?, settings.record_max_size());
    let mut cat = Cat { options, models, max_size, out, warn, damaged: 0, foreign: 0, last_layout: None };
    match path {
        None => cat.standard_input()?,
        Some(path) => {
            let location = store::absolute(stores, path)?;
            let files = store::list_pattern(stores, &location, &Exclusions::default())?;
            if options.at.is_some() && files.len() != 1 {
                return Err(format!("--at needs one file, and {location} has {}", files.len()).into());
            }
            store::require_closed(stores, files.iter())?;
            for file in files {
                let file = store::open_whole(stores, file, None)?;
                cat.file(
                    &Sample::of_file(&file)?,
                    &mut |offset, buffer| file.read_at(offset, buffer),
                    Some(file.size()),
                )?;
            }
        }
    }
    match (cat.damaged, cat.foreign) {
        (0, 0) => Ok(()),
        (0, count) => Err(format!("left out {} of another format", plural(count, "file")).into()),
        (count, _) => Err(Error::new(ErrorKind::Damage, format!("left out {}", plural(count, "damaged part")))),
    }
}

struct Cat<'a> {
    options: &'a CatOptions,
    models: Vec<Arc<Model>>,
    /// Of a record.
    max_size: usize,
    out: &'a mut dyn Write,
    warn: &'a mut dyn FnMut(&str),
    damaged: u64,
    /// Files that are not protobuf.
    foreign: u64,
    /// For a file that shows none of its own.
    last_layout: Option<Layout>,
}

impl Cat<'_> {
    fn standard_input(&mut self) -> Result<()> {
        let failed = |error: io::Error| store::failure(STANDARD_INPUT, &error);
        let mut input = io::stdin().lock();
        let sample = Sample::take(STANDARD_INPUT, |head, size| {
            (&mut input).take((size - head.len()) as u64).read_to_end(head).map(drop).map_err(failed)
        })?;
        let (mut stream, mut position) = (sample.head.as_slice().chain(input), 0);
        let mut read = |offset: u64, buffer: &mut [u8]| {
            io::copy(&mut (&mut stream).take(offset - position), &mut io::sink()).map_err(failed)?;
            let size = stream.read(buffer).map_err(failed)?;
            position = offset + size as u64;
            Ok(size)
        };
        self.file(&sample, &mut read, None)
    }

    /// Input with no `size` can be read only once.
    fn file(&mut self, sample: &Sample, read: ReadAt, size: Option<u64>) -> Result<()> {
        let name = &sample.name;
        if let Some(kind) = self.other_format(sample) {
            self.foreign += 1;
            (self.warn)(&format!("{name} is {}, not protobuf; `osmia inspect` shows how to read it", kind.name()));
            return Ok(());
        }
        let (options, model) = self.format_of(sample)?;
        if let Some(at) = self.options.at {
            return self.one_record(sample, &options, model.as_deref(), at, read, size);
        }
        let (mut reader, mut sieve) = (Reader::new(name, options.clone(), Extent::ALL), Sieve::new(&options.framing));
        let judge = judge(model.clone());
        while let Some(event) = sieve.next(|| reader.next(&mut *read), judge.as_ref())? {
            match event {
                Event::Records(block) => {
                    let records = block.records().map(|record| record.bytes);
                    let checked = model.as_deref().filter(|_| self.options.framing.is_none());
                    if let Some(Err(doubt)) = checked.map(|it| check_not_run_together(&options.framing, it, records)) {
                        (self.warn)(&format!("{name} is printed as one message, but {doubt}"));
                    }
                    self.print(&block, model.as_deref())?;
                }
                Event::Damage(damage) => {
                    self.damaged += 1;
                    (self.warn)(&format!("{name} at offset {}: {}", damage.position, describe(&damage)));
                }
            }
        }
        Ok(())
    }

    /// `--framing` overrules what is only a likeness to text.
    fn other_format(&self, sample: &Sample) -> Option<Kind> {
        identify(sample, &self.models).kind.filter(|kind| match kind {
            Kind::Columnar(_) | Kind::Rows(Framing::RcFile) => true,
            Kind::Protobuf(_) => false,
            _ if self.options.framing.is_some() || sample.has_firm_guess() => false,
            Kind::Rows(framing) => is_text(&sample.records(&framing.clone().into())),
            Kind::Utf16 => true,
        })
    }

    fn format_of(&mut self, sample: &Sample) -> Result<(Options, Option<Arc<Model>>)> {
        let given =
            self.options.framing.as_deref().map(|name| choose("--framing", name, Framing::NAMES)).transpose()?;
        let guesses = match &given {
            Some(given) => sample.guesses.iter().filter(|guess| guess.layout.framing == *given).cloned().collect(),
            None => sample.best(&self.models),
        };
        if let [first, second, ..] = guesses.as_slice() {
            (self.warn)(&format!(
                "{} fits --framing {} as well as {}, which is used",
                sample.name,
                second.layout.name(),
                first.layout.name()
            ));
        }
        let container = (sniff::container(&sample.head) == Some("SEQUENCEFILE")).then_some(Framing::SequenceFile);
        let layout = guesses.first().map(|guess| guess.layout.clone()).or(given.or(container).map(Layout::from));
        let layout = layout.or(self.last_layout.clone());
        self.last_layout.clone_from(&layout);
        if layout.is_none() && !sample.head.is_empty() {
            (self.warn)(&format!(
                "the framing of {} could not be detected, so be32 was assumed; --framing chooses another",
                sample.name
            ));
        }
        let layout = layout.unwrap_or(Framing::Be32.into());
        let model = self.model_of(sample, &layout, !guesses.is_empty());
        let codec = self
            .options
            .codec
            .as_deref()
            .filter(|name| *name != "auto")
            .map(|name| choose("--codec", name, Codec::NAMES))
            .transpose()?;
        Ok((Options { codec, protobuf: true, max_size: self.max_size, ..layout.options() }, model))
    }

    /// The message that fits best. The first file whose framing `is_detected` settles it for the rest.
    fn model_of(&mut self, sample: &Sample, layout: &Layout, is_detected: bool) -> Option<Arc<Model>> {
        if self.models.len() < 2 {
            return self.models.first().cloned();
        }
        let records = sample.records(layout);
        let (best, _) = best_models(&self.models, &records);
        if let [first, second, ..] = best.as_slice()
            && (is_detected || !records.is_empty())
        {
            let (used, rival) = (first.name(), second.name());
            (self.warn)(&format!("the records fit --message {rival} as well as {used}, which is used"));
        }
        let model = best.into_iter().next();
        if is_detected {
            self.models = model.iter().cloned().collect();
        }
        model
    }

    fn print(&mut self, block: &Block, model: Option<&Model>) -> Result<()> {
        let mut lines = Vec::new();
        for record in block.records() {
            write_record(record.bytes, model, &mut lines)?;
        }
        self.write(&lines)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).map_err(|error| store::failure("standard output", &error))
    }

    /// In a block format, all the records of the block at that offset.
    fn one_record(
        &mut self,
        sample: &Sample,
        options: &Options,
        model: Option<&Model>,
        at: u64,
        read: ReadAt,
        size: Option<u64>,
    ) -> Result<()> {
        let name = &sample.name;
        let mut look_from = |start: u64| look(name, options, model, start..at.saturating_add(1), at, &mut *read);
        // Bytes from the middle of a record can pass for a record or for damage. Only reading from the start can
        // tell, and that is done unless it is dear and the record looks sound.
        let codec = options.codec.or_else(|| sniff::codec(name, &sample.head, sample.whole, options));
        let may_jump = size.is_some_and(|size| size >= SMALL_FILE) && codec.is_some_and(can_pass_over_chunks);
        let jumped = if may_jump { Some(look_from(at)?) } else { None };
        let mut found = match jumped.filter(|found| !found.lines.is_empty() && found.lines != b"{}\n") {
            Some(found) => found,
            None => look_from(0)?,
        };
        if let Some(position) = found.dead_end {
            if size.is_some() {
                found.lines = look_from(at)?.lines;
            }
            (self.warn)(&format!("{name} is damaged at offset {position}, so where later records start is uncertain"));
        }
        let Finding { mut lines, damages, previous, .. } = found;
        if lines.is_empty() && damages.is_empty() {
            let near = previous.map_or(String::new(), |at| format!("; the last before it is at {at}"));
            return Err(Error::from(format!("no record starts here{near}")).in_file(name, Some(at)));
        }
        for Damage { position, reason, raw, .. } in damages {
            (self.warn)(&format!("{name} at offset {position}: {reason}"));
            let hex: String = raw.iter().map(|byte| format!("{byte:02x}")).collect();
            lines.extend(
                format!("{}\n", serde_json::json!({ "offset": position, "error": reason, "hex": hex })).bytes(),
            );
        }
        self.write(&lines)
    }
}

fn write_record(record: &[u8], model: Option<&Model>, lines: &mut Vec<u8>) -> std::result::Result<(), String> {
    match model {
        Some(model) => write_json(model, record, lines)?,
        None => write_json_without_schema(record, lines)?,
    }
    lines.push(b'\n');
    Ok(())
}

fn can_pass_over_chunks(codec: Codec) -> bool {
    !matches!(codec, Codec::Gzip | Codec::Deflate | Codec::Bzip2 | Codec::Zstd | Codec::Lz4Frame | Codec::SnappyRaw)
}

/// What lies at an offset.
#[derive(Default)]
struct Finding {
    lines: Vec<u8>,
    damages: Vec<Damage>,
    /// Where the last record or damage before it starts.
    previous: Option<u64>,
    /// Where damage ended the reading before it.
    dead_end: Option<u64>,
}

fn look(
    name: &str,
    options: &Options,
    model: Option<&Model>,
    positions: Range<u64>,
    at: u64,
    read: ReadAt,
) -> Result<Finding> {
    let mut reader = Reader::new(name, options.clone(), Extent { positions, ..Extent::ALL });
    let mut found = Finding::default();
    while let Some(event) = reader.next(&mut *read)? {
        match event {
            Event::Records(block) => {
                for record in block.records() {
                    if record.position < at {
                        found.previous = Some(record.position);
                    } else if let Err(reason) = write_record(record.bytes, model, &mut found.lines) {
                        found.damages.push(Damage::local(at, reason, record.bytes));
                    }
                }
            }
            Event::Damage(damage) if damage.position < at => {
                found.previous = Some(damage.position);
                found.dead_end = damage.ends_file.then_some(damage.position);
            }
            Event::Damage(damage) => found.damages.push(damage),
        }
    }
    Ok(found)
}
