//! The logical nodes that stand for osmia's own operators, and how DataFusion's planner turns them into those.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::{Column, DFSchema, DFSchemaRef, JoinType, Result, internal_datafusion_err, internal_err};
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNode, UserDefinedLogicalNodeCore};
use datafusion::physical_planner::{ExtensionPlanner, PhysicalPlanner};

use super::Plan;
use crate::operators::join::{HELD, Join, JoinExec, Layout, STREAMED, Sharing};
use crate::operators::{SharedExec, SharedRows};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct OwnNode {
    pub inputs: Vec<LogicalPlan>,
    pub schema: DFSchemaRef,
    pub operator: Operator,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    /// It holds its first input, and gives the columns of its schema, found by their names.
    Join {
        kind: JoinType,
        keys: Vec<[Column; 2]>,
        nulls_match: bool,
        condition: Option<Expr>,
        sharing: Sharing,
        rows: u64,
    },
    /// It gives its input's rows, which all the nodes of this number have.
    Shared { number: usize, wanted: Option<Wanted> },
}

/// The places of the columns that any of a shared subquery's readers wants. It is gone once the others are dropped.
#[derive(Debug, Clone, Default)]
pub(super) struct Wanted(pub Arc<Mutex<BTreeSet<usize>>>);

impl PartialEq for Wanted {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Wanted {}

impl Hash for Wanted {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl PartialOrd for OwnNode {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        (self == other).then_some(std::cmp::Ordering::Equal)
    }
}

impl OwnNode {
    pub fn of(plan: &LogicalPlan) -> Option<&Self> {
        if let LogicalPlan::Extension(extension) = plan { extension.node.as_any().downcast_ref() } else { None }
    }

    pub fn shared(input: LogicalPlan, number: usize, wanted: Option<Wanted>) -> LogicalPlan {
        Self { schema: input.schema().clone(), inputs: vec![input], operator: Operator::Shared { number, wanted } }
            .into_plan()
    }

    pub fn into_plan(self) -> LogicalPlan {
        LogicalPlan::Extension(Extension { node: Arc::new(self) })
    }
}

impl UserDefinedLogicalNodeCore for OwnNode {
    fn name(&self) -> &str {
        "osmia"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        self.inputs.iter().collect()
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        if let Operator::Join { condition, .. } = &self.operator {
            condition.iter().cloned().collect()
        } else {
            Vec::new()
        }
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.operator)
    }

    fn with_exprs_and_inputs(&self, mut exprs: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        let mut operator = self.operator.clone();
        if let Operator::Join { condition, .. } = &mut operator {
            *condition = exprs.pop();
        }
        Ok(Self { inputs, schema: self.schema.clone(), operator })
    }
}

/// For one query.
#[derive(Default)]
pub(super) struct OwnPlanner(Mutex<HashMap<usize, Arc<SharedRows>>>);

#[async_trait]
impl ExtensionPlanner for OwnPlanner {
    async fn plan_extension(
        &self,
        planner: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        logical: &[&LogicalPlan],
        inputs: &[Plan],
        session: &dyn Session,
        context: &PhysicalPlanningContext,
    ) -> Result<Option<Plan>> {
        let Some(OwnNode { schema, operator, .. }) = node.as_any().downcast_ref() else { return Ok(None) };
        Ok(Some(match (operator, inputs) {
            (Operator::Shared { number, .. }, [input]) => {
                let rows = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(*number).or_default().clone();
                Arc::new(SharedExec::place(input.clone(), *number, rows, session.config().target_partitions()))
            }
            (Operator::Join { kind, keys, nulls_match, condition, sharing, rows }, [held, streamed]) => {
                let sides = Sides::new(logical);
                let mut label = format!("Join: {kind}");
                let operator = if *nulls_match { "<=>" } else { "=" };
                label.extend(
                    keys.iter().map(|[held, streamed]| format!(", {} {operator} {}", held.name, streamed.name)),
                );
                let mut planned = None;
                if let Some(condition) = condition {
                    let read = sides.read_by(condition)?;
                    let condition = planner.create_physical_expr(condition, &read, session, context)?;
                    label += &format!(", {condition}");
                    planned = Some((condition, sides.layout(&read)));
                }
                label += &format!(", holds the first input of about {rows} rows");
                let of_side = |side: usize| keys.iter().map(|key| Ok(sides.find(&key[side])?.1)).collect::<Result<_>>();
                let (keys, output) = ([of_side(HELD)?, of_side(STREAMED)?], sides.layout(schema));
                let join = Join { kind: *kind, keys, nulls_match: *nulls_match, condition: planned, output };
                Arc::new(JoinExec::new(Arc::new(join), *sharing, [held.clone(), streamed.clone()], label))
            }
            _ => return internal_err!("a node has the wrong number of inputs"),
        }))
    }
}

/// A join's inputs, and the side and the index of each of their columns.
struct Sides<'p>(&'p [&'p LogicalPlan], HashMap<Column, (usize, usize)>);

impl<'p> Sides<'p> {
    fn new(inputs: &'p [&'p LogicalPlan]) -> Self {
        let of_side = |(side, input): (usize, &&LogicalPlan)| {
            input.schema().columns().into_iter().enumerate().map(move |(index, column)| (column, (side, index)))
        };
        Self(inputs, inputs.iter().enumerate().flat_map(of_side).collect())
    }

    fn find(&self, column: &Column) -> Result<(usize, usize)> {
        self.1.get(column).copied().ok_or_else(|| internal_datafusion_err!("the column {column} is lost"))
    }

    fn read_by(&self, condition: &Expr) -> Result<DFSchema> {
        let places =
            condition.column_refs().into_iter().map(|column| self.find(column)).collect::<Result<BTreeSet<_>>>()?;
        let fields = places.into_iter().map(|(side, index)| self.0[side].schema().qualified_field(index));
        DFSchema::new_with_metadata(
            fields.map(|(table, field)| (table.cloned(), field.clone())).collect(),
            HashMap::new(),
        )
    }

    fn layout(&self, schema: &DFSchema) -> Layout {
        let fields: Vec<_> = schema.fields().iter().map(|field| field.as_ref().clone().with_nullable(true)).collect();
        let sources = schema.columns().iter().map(|column| self.1.get(column).copied()).collect();
        Layout { schema: Arc::new(arrow::datatypes::Schema::new(fields)), sources }
    }
}
