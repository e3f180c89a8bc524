//! Which fields of a table's structs a query reads.

use std::collections::BTreeMap;

use osmia_types::{Column, HiveType};

use super::Planner;

/// Where in a table a value comes from, if it has come unchanged. Arrays and maps add nothing to the path.
#[derive(Clone)]
pub(super) struct Origin {
    pub scan: usize,
    pub path: Vec<String>,
}

#[derive(Default)]
pub(super) struct Usage {
    whole: bool,
    fields: BTreeMap<String, Usage>,
}

impl Usage {
    /// Of a table: whether some column is read only in part.
    pub fn narrows(&self) -> bool {
        self.fields.values().any(|column| !column.whole)
    }

    pub fn narrow(&self, column: &Column) -> Column {
        let ty = self.fields.get(&column.name).map_or(column.ty.clone(), |usage| usage.narrow_type(&column.ty));
        Column { name: column.name.clone(), ty }
    }

    fn narrow_type(&self, ty: &HiveType) -> HiveType {
        match ty {
            _ if self.whole => ty.clone(),
            HiveType::Array(element) => HiveType::array(self.narrow_type(element)),
            HiveType::Map(key, value) => HiveType::map((**key).clone(), self.narrow_type(value)),
            HiveType::Struct(fields) => {
                let read = fields.iter().filter(|field| self.fields.contains_key(&field.name));
                HiveType::Struct(read.map(|field| self.narrow(field)).collect())
            }
            _ => ty.clone(),
        }
    }
}

impl Planner<'_> {
    fn usage(&mut self, origin: &Origin) -> &mut Usage {
        let table = &mut self.found.scans[origin.scan].1;
        origin.path.iter().fold(table, |usage, name| usage.fields.entry(name.clone()).or_default())
    }

    /// The query names a field of the value.
    pub(super) fn read_field(&mut self, origin: Option<Origin>, name: &str) -> Option<Origin> {
        let mut origin = origin?;
        origin.path.push(name.to_owned());
        self.usage(&origin);
        Some(origin)
    }

    /// The query counts the value's elements, which needs none of their fields.
    pub(super) fn read_size(&mut self, origin: &Option<Origin>) {
        if let Some(origin) = origin {
            self.usage(origin);
        }
    }

    /// The value is used in a way that depends on all of it.
    pub(super) fn read_whole(&mut self, origin: &Option<Origin>) {
        if let Some(origin) = origin {
            self.usage(origin).whole = true;
        }
    }
}
