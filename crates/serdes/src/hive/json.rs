//! The three JsonSerDes: an object on each line, whose keys name columns in any letter case.

use std::borrow::Cow;
use std::collections::HashMap;

use osmia_types::{Column, HiveType, parse};

use super::cells::{Cell, CellBytes};
use super::decoder::{Remark, Syntax, serde};
use super::encoder::Notation;
use super::json_text::{Scanner, write_text};
use super::spelling::{Spelling, true_or_false, true_or_not};
use super::time_formats::TimeFormats;
use super::values::{Scalars, Values};
use super::{Definition, Made};

pub fn hcatalog_json(table: &Definition<'_>) -> Made {
    serde(Json::new(table, true_or_not)?, table)
}

/// The class that `STORED AS JSONFILE` stands for.
pub fn hive_json(table: &Definition<'_>) -> Made {
    serde(Json::new(table, true_or_false)?, table)
}

pub fn openx_json(table: &Definition<'_>) -> Made {
    table.require_default("case.insensitive", "true")?;
    table.require_default("dots.in.keys", "false")?;
    let mappings = table
        .properties
        .iter()
        .filter_map(|(property, key)| Some((property.strip_prefix("mapping.")?.to_lowercase(), key.to_lowercase())));
    let mut json = Json {
        mappings: mappings.collect(),
        lowers_map_keys: true,
        promotes_to_arrays: true,
        allows_blank_lines: true,
        allows_malformed: table.flag("ignore.malformed.json"),
        ..Json::new(table, true_or_false)?
    };
    json.spelling.times.allow_openx();
    serde(json, table)
}

pub(super) struct Json {
    /// The key of each column or field that doesn't go by its name.
    mappings: HashMap<String, String>,
    pub lowers_map_keys: bool,
    /// A lone value stands for an array of it.
    promotes_to_arrays: bool,
    allows_blank_lines: bool,
    allows_malformed: bool,
    pub spelling: Spelling,
}

impl Json {
    fn new(table: &Definition<'_>, boolean: fn(&[u8]) -> Option<bool>) -> Result<Self, String> {
        table.require_default("text.ignore.extra.fields", "true")?;
        table.require_default("json.stringify.complex.fields", "true")?;
        let base64 = match table.property("json.binary.format").map(str::to_ascii_lowercase).as_deref() {
            None | Some("base64") => true,
            Some("rawstring") => false,
            Some(other) => return Err(format!("'json.binary.format' can't be '{other}': it is base64 or rawstring")),
        };
        Ok(Self {
            mappings: HashMap::new(),
            lowers_map_keys: false,
            promotes_to_arrays: false,
            allows_blank_lines: table.flag("text.null.empty.line"),
            allows_malformed: false,
            spelling: Spelling { integer: truncated, boolean, base64, lazy: false, times: TimeFormats::of(table)? },
        })
    }

    /// Finds each column's value in an object. The last of two equal keys wins.
    fn members(
        &self,
        source: CellBytes<'_>,
        scanner: &mut Scanner<'_>,
        columns: &[Column],
        out: &mut Vec<Cell>,
    ) -> Option<()> {
        out.resize(columns.len(), Cell::NULL);
        let mut next = 0;
        scanner.object(0, |key, value| {
            let key = name_of(source.of(key));
            let is_key = |name: &String| name.as_bytes().eq_ignore_ascii_case(&key);
            if !self.mappings.is_empty() {
                for (column, cell) in columns.iter().zip(out.iter_mut()) {
                    if is_key(self.mappings.get(&column.name).unwrap_or(&column.name)) {
                        *cell = value;
                    }
                }
                return;
            }
            // Keys mostly come in the columns' order.
            let by_name = (next..columns.len()).chain(0..next).find(|place| is_key(&columns[*place].name));
            if let Some(place) = by_name.or_else(|| numbered(&key)).filter(|place| *place < columns.len()) {
                out[place] = value;
                next = place + 1;
            }
        })
    }
}

/// A key without its quotes and escapes. Only its ASCII letters may still be capitals.
fn name_of(key: &[u8]) -> Cow<'_, [u8]> {
    match key {
        [_, name @ .., _] if name.is_ascii() && !name.contains(&b'\\') => Cow::Borrowed(name),
        _ => {
            let mut name = Vec::new();
            write_text(key, &mut name);
            Cow::Owned(String::from_utf8_lossy(&name).to_lowercase().into_bytes())
        }
    }
}

/// Hive writes the keys `_col0`, `_col1` and so on where it doesn't know the names.
fn numbered(key: &[u8]) -> Option<usize> {
    str::from_utf8(key.strip_prefix(b"_col")?).ok()?.parse().ok()
}

/// Any number, without its fraction. As in Hive, one with a point or an exponent is read as a double first.
fn truncated(text: &[u8]) -> Option<i64> {
    let rounded = || parse::double(text).filter(|value| value.abs() < i64::MAX as f64).map(|value| value as i64);
    let exact = parse::integer(text);
    if exact.is_some() && !text.contains(&b'.') { exact } else { rounded().or(exact) }
}

impl Syntax for Json {
    const SEES_DAMAGE: bool = true;
    const STRICT: bool = true;

    fn fields(
        &self,
        source: CellBytes<'_>,
        record: Cell,
        columns: &[Column],
        _needed: usize,
        fields: &mut Vec<Cell>,
    ) -> Result<Remark, String> {
        let mut scanner = Scanner::new(source, record);
        let first = scanner.peek();
        if self.members(source, &mut scanner, columns, fields).is_some() {
            return Ok(scanner.peek().map(|_| "a line had text after its JSON object, which was left out"));
        }
        fields.clear();
        match first {
            None if self.allows_blank_lines => Ok(None),
            _ if self.allows_malformed => Ok(Some("a line was not a JSON object, and was read as a row of NULLs")),
            None => Err("the line is blank, where a JSON object should be".into()),
            Some(b'{') if scanner.at == record.end() => {
                Err("the line ends inside its JSON object; each object has to be on one line".into())
            }
            Some(b'{') => {
                Err(format!("the JSON is malformed or nested too deeply at byte {}", scanner.at - record.start() + 1))
            }
            Some(_) => Err("the line is not a JSON object".into()),
        }
    }

    fn parts(
        &self,
        source: CellBytes<'_>,
        cell: Cell,
        ty: &HiveType,
        _level: usize,
        parts: &mut Vec<Cell>,
    ) -> Option<()> {
        let mut scanner = Scanner::new(source, cell);
        match ty {
            HiveType::Struct(fields) => self.members(source, &mut scanner, fields, parts),
            HiveType::Map(..) => scanner.object(0, |key, value| parts.extend([key, value])),
            _ if self.promotes_to_arrays && scanner.peek() != Some(b'[') => {
                parts.push(cell);
                Some(())
            }
            _ => scanner.array(0, |item| parts.push(item)),
        }
    }

    fn null_marker(&self) -> Option<&[u8]> {
        Some(b"null".as_slice())
    }

    fn scalars(&self, values: Values<'_>) -> Scalars {
        let plain = values.source.rewrite(values.cells, |value, out| match values.are_keys && self.lowers_map_keys {
            true => out.extend(name_of(value).iter().map(u8::to_ascii_lowercase)),
            false => write_text(value, out),
        });
        self.spelling.read(values.replaced_by(&plain))
    }

    fn notation(&self) -> Result<&dyn Notation, String> {
        if !self.mappings.is_empty() {
            return Err("a table with 'mapping.' properties can only be read".into());
        }
        Ok(self)
    }
}
