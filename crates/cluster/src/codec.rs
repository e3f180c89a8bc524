//! What Ballista must be told, alike on the scheduler and on executors.

use std::fmt;
use std::sync::Arc;

use ballista_core::config::{
    BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS,
    BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, BALLISTA_SHUFFLE_READER_MAX_REQUESTS,
};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::{SessionState, SessionStateBuilder, TaskContext};
use datafusion::prelude::SessionConfig;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};
use prost::Message;

use crate::inputs::FETCHES;
use crate::protocol::LARGEST_MESSAGE;
use crate::stage::StageExec;
use crate::task::{Label, Plan, TaskRunner};

/// No protobuf message starts with this, so none of Ballista's nodes does.
const OURS: u8 = 0;

pub(crate) fn config() -> SessionConfig {
    SessionConfig::new_with_ballista()
        .with_create_default_catalog_and_schema(false)
        .with_information_schema(false)
        // Ballista runs an optimiser over each stage, which must leave its tasks as they are.
        .with_target_partitions(1)
        .with_repartition_file_scans(false)
        .set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1)
        .set_usize(BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, LARGEST_MESSAGE)
        .set_usize(BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS, 300)
        .set_usize(BALLISTA_SHUFFLE_READER_MAX_REQUESTS, FETCHES)
}

/// Without functions, since no plan of Ballista's has any.
pub(crate) fn session_state() -> SessionState {
    SessionStateBuilder::new().with_config(config()).build()
}

pub(crate) struct Codec {
    ballista: BallistaPhysicalExtensionCodec,
    runner: Option<Arc<TaskRunner>>,
}

impl Codec {
    /// The stages that it decodes run in `runner`.
    pub fn shared(runner: Option<Arc<TaskRunner>>) -> Arc<dyn PhysicalExtensionCodec> {
        Arc::new(Self { ballista: BallistaPhysicalExtensionCodec::default(), runner })
    }
}

impl fmt::Debug for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Codec")
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Plan],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Plan> {
        let [OURS, label @ ..] = bytes else { return self.ballista.try_decode(bytes, inputs, context, converter) };
        let label = Label::decode(label).map_err(|error| internal_datafusion_err!("a malformed stage: {error}"))?;
        StageExec::over(inputs.to_vec(), label, self.runner.clone())
    }

    fn try_encode(
        &self,
        node: Plan,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(stage) = node.downcast_ref::<StageExec>() else {
            return self.ballista.try_encode(node, bytes, converter);
        };
        bytes.push(OURS);
        bytes.extend(stage.label.encode_to_vec());
        Ok(())
    }
}
