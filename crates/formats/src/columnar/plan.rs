//! Which of a file's fields each declared column comes from, and how its arrays are rebuilt.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, StructArray, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::error::ArrowError;
use osmia_serdes::Warnings;
use osmia_serdes::maps::{Duplicates, map_array};
use osmia_types::{Clock, Column, HiveType, Result, list_field, struct_fields};

use super::values::{Conversion, convertible};
use super::{Footer, Leaf, Stored, misfit};

/// How to read some columns of one file.
pub(super) struct Plan {
    /// Each with its leaves.
    columns: Vec<(Member, Vec<usize>)>,
}

/// A declared column or struct field.
enum Member {
    /// With its name in the file.
    Found(String, Step),
    /// With its path in the table.
    Missing(String, HiveType),
}

enum Step {
    Leaf(Conversion),
    Array(Box<Step>),
    Map(Box<Step>, Box<Step>),
    Struct(Vec<Column>, Vec<Member>),
}

impl Plan {
    /// `wanted` is some of the `declared` columns.
    pub fn new(footer: &Footer, declared: &[Column], wanted: &[Column]) -> Result<Self> {
        let columns = wanted.iter().map(|column| {
            let mut planner = Planner { leaves: Vec::new() };
            let position = footer.by_position.then(|| declared.iter().position(|other| other.name == column.name));
            let member = planner.member(&footer.fields, position.flatten(), column, column.name.clone())?;
            Ok((member, planner.leaves))
        });
        Ok(Self { columns: columns.collect::<Result<_>>()? })
    }

    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    pub fn leaves(&self, column: usize) -> &[usize] {
        &self.columns[column].1
    }

    /// If the column is not nested, and the file has it.
    pub fn leaf(&self, column: usize) -> Option<(usize, &Conversion)> {
        match self.columns.get(column)? {
            (Member::Found(_, Step::Leaf(conversion)), leaves) => Some((*leaves.first()?, conversion)),
            _ => None,
        }
    }

    /// Of all the batch's rows, or of those that are chosen.
    pub fn column(
        &self,
        column: usize,
        batch: &StructArray,
        chosen: Option<&UInt32Array>,
        clock: &Clock,
        warnings: &Warnings,
    ) -> Result<ArrayRef> {
        let builder = Builder { clock, warnings };
        match &self.columns[column].0 {
            Member::Found(name, step) => {
                let all = batch.column_by_name(name).ok_or_else(|| misfit(UNLIKE_SCHEMA))?;
                builder.build(step, &chosen.map_or(Ok(all.clone()), |rows| take(all, rows, None))?)
            }
            missing => {
                builder.member(missing, &StructArray::new_empty_fields(chosen.map_or(batch.len(), Array::len), None))
            }
        }
    }
}

/// Every leaf under the declared columns, whether or not its type suits them.
pub(super) fn declared_leaves(footer: &Footer, declared: &[Column]) -> Vec<usize> {
    let mut leaves = Vec::new();
    for (position, column) in declared.iter().enumerate() {
        for (_, stored) in candidates(&footer.fields, footer.by_position.then_some(position), &column.name) {
            stored.add_leaves(&mut leaves);
        }
    }
    leaves
}

fn candidates<'a>(fields: &'a [(String, Stored)], position: Option<usize>, name: &str) -> Vec<&'a (String, Stored)> {
    let is_named = |other: &str| other.chars().flat_map(char::to_lowercase).eq(name.chars());
    match position {
        Some(position) => fields.get(position).into_iter().collect(),
        None => fields.iter().filter(|(other, _)| is_named(other)).collect(),
    }
}

struct Planner {
    leaves: Vec<usize>,
}

impl Planner {
    fn member(
        &mut self,
        fields: &[(String, Stored)],
        position: Option<usize>,
        column: &Column,
        path: String,
    ) -> Result<Member> {
        match candidates(fields, position, &column.name)[..] {
            [] => Ok(Member::Missing(path, column.ty.clone())),
            [(name, stored)] => Ok(Member::Found(name.clone(), self.step(stored, &column.ty, &path)?)),
            [(one, _), (other, _), ..] => {
                Err(misfit(format!("column {path} could be the file's {one} or its {other}")))
            }
        }
    }

    fn step(&mut self, stored: &Stored, ty: &HiveType, path: &str) -> Result<Step> {
        Ok(match (stored, ty) {
            (Stored::Leaf(Leaf { index, ty: Some(from), reading }), _) if convertible(from, ty) => {
                self.leaves.push(*index);
                let (from, to) = (from.clone(), ty.clone());
                Step::Leaf(Conversion { path: path.to_owned(), from, to, reading: *reading })
            }
            (Stored::Array(stored), HiveType::Array(element)) => {
                Step::Array(Box::new(self.step(stored, element, &format!("{path}[]"))?))
            }
            (Stored::Map(stored_key, stored_value), HiveType::Map(key, value)) => Step::Map(
                Box::new(self.step(stored_key, key, &format!("{path}.key"))?),
                Box::new(self.step(stored_value, value, &format!("{path}.value"))?),
            ),
            (Stored::Struct(fields), HiveType::Struct(columns)) => {
                let before = self.leaves.len();
                let members =
                    columns.iter().map(|column| self.member(fields, None, column, format!("{path}.{}", column.name)));
                let members = members.collect::<Result<_>>()?;
                // Only a field can tell which of the structs are NULL.
                if let Some((_, first)) = fields.first().filter(|_| self.leaves.len() == before) {
                    first.add_leaves(&mut self.leaves);
                }
                Step::Struct(columns.clone(), members)
            }
            _ => {
                let held = stored.hive_type().map_or("a type that is not supported".to_owned(), |ty| ty.to_string());
                return Err(misfit(format!("column {path} is declared {ty}, but the file holds {held}")));
            }
        })
    }
}

struct Builder<'a> {
    clock: &'a Clock,
    warnings: &'a Warnings,
}

const UNLIKE_SCHEMA: &str = "the data does not have the shape that the file's schema gives it";

impl Builder<'_> {
    fn member(&self, member: &Member, rows: &StructArray) -> Result<ArrayRef> {
        match member {
            Member::Found(name, step) => {
                self.build(step, rows.column_by_name(name).ok_or_else(|| misfit(UNLIKE_SCHEMA))?)
            }
            Member::Missing(path, ty) => {
                let what = || format!("a value was read as NULL because its file has no column {path}");
                self.warnings.add(what, (rows.len() - rows.null_count()) as u64);
                Ok(new_null_array(&ty.to_arrow(self.clock), rows.len()))
            }
        }
    }

    fn build(&self, step: &Step, array: &ArrayRef) -> Result<ArrayRef> {
        let nulls = array.nulls().cloned();
        let built: std::result::Result<ArrayRef, ArrowError> = match step {
            Step::Leaf(conversion) => return conversion.apply(array, self.clock, self.warnings),
            Step::Array(element) => {
                let list = array.as_list_opt::<i32>().ok_or_else(|| misfit(UNLIKE_SCHEMA))?;
                let values = self.build(element, list.values())?;
                ListArray::try_new(list_field(values.data_type().clone()), list.offsets().clone(), values, nulls)
                    .map(|list| Arc::new(list) as ArrayRef)
            }
            Step::Map(key, value) => {
                let map = array.as_map_opt().ok_or_else(|| misfit(UNLIKE_SCHEMA))?;
                let (keys, values) = (self.build(key, map.keys())?, self.build(value, map.values())?);
                map_array(map.offsets().clone(), keys, values, nulls, Duplicates::LastWins)
            }
            Step::Struct(columns, members) => {
                let rows = array.as_struct_opt().ok_or_else(|| misfit(UNLIKE_SCHEMA))?;
                let arrays = members.iter().map(|member| self.member(member, rows)).collect::<Result<_>>()?;
                StructArray::try_new_with_length(struct_fields(columns, self.clock), arrays, nulls, array.len())
                    .map(|rows| Arc::new(rows) as ArrayRef)
            }
        };
        built.map_err(|_| misfit(UNLIKE_SCHEMA))
    }
}
