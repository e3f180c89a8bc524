//! `from_protobuf` and `to_protobuf`, whose types come from a schema that is read while the query is planned.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use datafusion::common::utils::take_function_args;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};
use osmia_formats::protobuf::load_schema;
use osmia_formats::settings::ON_ERROR;
use osmia_functions::{self as functions, Typed, ValueError};
use osmia_serdes::protobuf::{Model, Packer, Unpacker};
use osmia_types::{HiveType, Result};

use super::Planner;

impl Planner<'_> {
    pub(super) fn with_schema(&self, name: &str, args: Vec<Typed>) -> Result<Typed> {
        let texts: Option<Vec<_>> = args.iter().skip(1).map(|arg| arg.constant()?.try_as_str()?).collect();
        let (Some(value), Some([schema, message @ ..]), 2..=3) = (args.first(), texts.as_deref(), args.len()) else {
            return Err("takes a value, and then a schema's path and a message's name in quotes".into());
        };
        let model = self.model(schema, message.first().copied())?;
        let label = format!("{name}:{}", model.name());
        let (clock, mut value) = (self.context.clock.clone(), value.clone());
        let cast = |value, ty: &HiveType| functions::cast(value, ty, &self.context);
        let (ty, convert): (_, Arc<Convert>) = if name == "from_protobuf" {
            if value.ty == HiveType::Void {
                value = cast(value, &HiveType::Binary)?;
            }
            let skips = self.lookup.settings().get(ON_ERROR) == Some("skip");
            let (unpacker, report) = (Unpacker::new(model, &value.ty, skips, clock)?, self.lookup.report().clone());
            (unpacker.ty(), Arc::new(move |values| unpacker.unpack(values, &report.counted)))
        } else {
            let packer = Packer::new(model, &value.ty, clock)?;
            value = cast(value, &packer.ty())?;
            (HiveType::Binary, Arc::new(move |values| packer.pack(values)))
        };
        let (signature, result) = (Signature::any(1, Volatility::Immutable), ty.to_arrow(&self.context.clock));
        let function = Coder { label, schema: (*schema).to_owned(), signature, result, convert };
        Ok(Typed::new(ScalarUDF::from(function).call(vec![value.expr]), ty))
    }

    fn model(&self, schema: &str, message: Option<&str>) -> Result<Model> {
        let naming = [("proto.file", Some(schema)), ("proto.message", message)];
        let naming = naming.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned())));
        self.found.schemas.model(&naming.collect(), || {
            let schema = load_schema(self.lookup.settings().clone(), schema, "")?;
            Ok(if message.is_some() { schema.message(message) } else { schema.only_message("add a third argument:") }?)
        })
    }
}

type Convert = dyn Fn(&ArrayRef) -> std::result::Result<ArrayRef, String> + Send + Sync;

/// Two with the same label and schema do the same to the same argument.
struct Coder {
    label: String,
    schema: String,
    signature: Signature,
    result: DataType,
    convert: Arc<Convert>,
}

impl fmt::Debug for Coder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl PartialEq for Coder {
    fn eq(&self, other: &Self) -> bool {
        (&self.label, &self.schema) == (&other.label, &other.schema)
    }
}

impl Eq for Coder {}

impl Hash for Coder {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.label.hash(state);
    }
}

impl ScalarUDFImpl for Coder {
    fn name(&self) -> &str {
        &self.label
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> datafusion::common::Result<DataType> {
        Ok(self.result.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> datafusion::common::Result<ColumnarValue> {
        let [values] = take_function_args(self.name(), call.args)?;
        let function = self.label.split(':').next().unwrap_or_default();
        let converted = (self.convert)(&values.into_array(call.number_rows)?);
        Ok(converted.map_err(|cause| ValueError(format!("{function}: {cause}")))?.into())
    }
}
