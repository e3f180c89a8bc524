//! Ballista's service to its executors, less the metrics of their tasks.
//!
//! Nothing here reads those, and Ballista copies all that it has of a stage for each task that ends.

use std::convert::Infallible;
use std::task::{Context, Poll};

use ballista_core::serde::protobuf::UpdateTaskStatusParams;
use ballista_core::serde::protobuf::scheduler_grpc_server::{SERVICE_NAME, SchedulerGrpc, SchedulerGrpcServer};
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, http};
use tonic::{Request, Response};

use crate::job_service::Ballista;
use crate::protocol::LARGEST_MESSAGE;
use crate::rpc::answer;

#[derive(Clone)]
pub(crate) struct WithoutMetrics {
    ballista: Ballista,
    usual: SchedulerGrpcServer<Ballista>,
}

impl WithoutMetrics {
    pub fn new(ballista: Ballista) -> Self {
        Self { usual: SchedulerGrpcServer::new(ballista.clone()).max_decoding_message_size(LARGEST_MESSAGE), ballista }
    }
}

impl tonic::server::NamedService for WithoutMetrics {
    const NAME: &'static str = SERVICE_NAME;
}

impl Service<http::Request<Body>> for WithoutMetrics {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        if !request.uri().path().ends_with("/UpdateTaskStatus") {
            return self.usual.call(request);
        }
        let ballista = self.ballista.clone();
        answer(request, move |mut update: UpdateTaskStatusParams| {
            let ballista = ballista.clone();
            update.task_status.iter_mut().for_each(|status| status.metrics.clear());
            async move { ballista.update_task_status(Request::new(update)).await.map(Response::into_inner) }
        })
    }
}
