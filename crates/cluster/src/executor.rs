//! An executor's process.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use ballista_core::registry::BallistaFunctionRegistry;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use osmia_engine::Session;
use osmia_types::Result;

use crate::codec::{self, Codec};
use crate::error::failed;
use crate::protocol::LARGEST_MESSAGE;
use crate::rpc::{ANSWER_TIMEOUT, Connection};
use crate::task::TaskRunner;
use crate::threads::{Threads, stop_signal};
use crate::{Exposure, address};

/// Reads, computes and writes for a scheduler. A process can run only one.
pub struct Executor {
    session: Session,
    ip: IpAddr,
    work_folder: PathBuf,
    memory_limit: Option<u64>,
}

impl Executor {
    /// It has the session's handlers and SerDes, and a slot for each of its threads. It never opens the catalog.
    pub fn new(session: Session) -> Self {
        Self { session, ip: Ipv4Addr::LOCALHOST.into(), work_folder: std::env::temp_dir(), memory_limit: None }
    }

    /// Where its two free ports are, as the others reach it. The default is 127.0.0.1.
    pub fn with_host(self, host: &str, exposure: Exposure) -> Result<Self> {
        let ip = address::resolve(host, (host, 0))?.ip();
        exposure.check(ip).map(|()| Self { ip, ..self })
    }

    /// Where it makes its folder for the rows between stages. The default is the system's temporary folder.
    pub fn with_work_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { work_folder: folder.into(), ..self }
    }

    /// What its tasks' sorts, aggregations and joins may hold, in equal shares. The default is 70% of the memory.
    pub fn with_memory_limit(self, bytes: u64) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// Joins the scheduler at `HOST:PORT`, calls `ready` with its own address, and then works until the process gets
    /// SIGTERM or SIGINT. Losing the scheduler is an error.
    pub fn run(self, scheduler: &str, ready: impl FnOnce(SocketAddr)) -> Result<()> {
        let folder = tempfile::Builder::new().prefix("osmia-executor-").tempdir_in(&self.work_folder);
        let folder = folder.map_err(|error| failed(format!("cannot use {}", self.work_folder.display()), error))?;
        let path = folder.path().to_str().ok_or("the work folder's name must be UTF-8")?;
        let threads = Threads::start(2)?;
        threads.handle.block_on(self.work(scheduler, path, ready))
    }

    async fn work(self, scheduler: &str, folder: &str, ready: impl FnOnce(SocketAddr)) -> Result<()> {
        let peer = address::resolve(scheduler, scheduler)?;
        if self.ip.is_loopback() && !peer.ip().is_loopback() {
            return Err(format!(
                "the scheduler at {scheduler} can't reach an executor on {}; give --bind this machine's address",
                self.ip
            )
            .into());
        }
        let connection = Connection::open(scheduler.to_owned()).await?;
        let stopped = stop_signal()?;
        let (host, [port, grpc_port]) = (address::host(self.ip), free_ports(self.ip)?);
        let own = SocketAddr::new(self.ip, port);
        let worker = osmia_engine::worker(&self.session, own.to_string());
        let vcores = worker.slots();
        let runner = Arc::new(TaskRunner::new(worker, connection)?);
        // Ballista would make a folder, and copy all of DataFusion's functions, for each task.
        let runtime = RuntimeEnvBuilder::new().with_temp_file_path(folder).with_max_temp_directory_size(u64::MAX);
        let runtime = runtime.build_arc().map_err(|error| failed(format!("cannot use {folder}"), error))?;
        let no_functions = BallistaFunctionRegistry {
            scalar_functions: HashMap::new(),
            aggregate_functions: HashMap::new(),
            window_functions: HashMap::new(),
            higher_order_functions: HashMap::new(),
        };
        let session = codec::config();
        let config = Arc::new(ExecutorProcessConfig {
            external_host: Some(host.clone()),
            bind_host: host,
            port,
            grpc_port,
            scheduler_host: address::host(peer.ip()),
            scheduler_port: peer.port(),
            vcores,
            memory_pool_size: self.memory_limit,
            work_dir: Some(folder.to_owned()),
            executor_heartbeat_interval_seconds: 1,
            // For what a cancelled task writes after its job's files are deleted.
            job_data_clean_up_interval_seconds: 3600,
            grpc_max_decoding_message_size: LARGEST_MESSAGE as u32,
            grpc_max_encoding_message_size: LARGEST_MESSAGE as u32,
            override_config_producer: Some(Arc::new(move || session.clone())),
            override_runtime_producer: Some(Arc::new(move |_| Ok(runtime.clone()))),
            override_function_registry: Some(Arc::new(no_functions)),
            override_physical_codec: Some(Codec::shared(Some(runner.clone()))),
            ..ExecutorProcessConfig::default()
        });
        let health = config.health.clone();
        let announce = async {
            while !health.is_ready() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            ready(own);
            std::future::pending::<()>().await;
        };
        // Ballista hears the signal too, takes its leave of the scheduler, and waits for the tasks to stop.
        let close = async {
            stopped.await;
            runner.is_closing.store(true, Ordering::Relaxed);
            tokio::time::sleep(ANSWER_TIMEOUT).await;
        };
        tokio::select! {
            biased;
            () = close => Ok(()),
            () = announce => Ok(()),
            ended = start_executor_process(config) => match ended {
                _ if runner.is_closing.load(Ordering::Relaxed) => Ok(()),
                Ok(()) => Err(failed("the executor has stopped", format!("it lost the scheduler at {scheduler}"))),
                Err(error) => Err(failed(format!("cannot join the scheduler at {scheduler}"), error)),
            },
        }
    }
}

/// Ballista takes numbers, not sockets.
fn free_ports(ip: IpAddr) -> Result<[u16; 2]> {
    let ports = || -> std::io::Result<[u16; 2]> {
        let (first, second) = (TcpListener::bind((ip, 0))?, TcpListener::bind((ip, 0))?);
        Ok([first.local_addr()?.port(), second.local_addr()?.port()])
    };
    ports().map_err(|error| failed(format!("cannot listen on {ip}"), error))
}
