use std::cell::RefCell;
use std::fmt::Debug;
use std::sync::Once;
use std::time::Duration;

use nvmedia_dla::{
    Engine, Result, Role, Runtime, SyncModule, SyncObj, SyncObjType, Tensor, Version,
};
use nvmedia_dla_emu::{Emulator, loadable};

pub const NOW: Duration = Duration::ZERO;
/// For waits that succeed.
pub const LONG: Duration = Duration::from_secs(60);

/// An engine that adds one to four bytes, with a tensor for each end.
pub struct Rig {
    pub emulator: Emulator,
    pub runtime: Runtime,
    pub module: SyncModule,
    pub engine: Engine,
    pub input: Tensor,
    pub output: Tensor,
}

impl Rig {
    pub fn new() -> Result<Self> {
        Self::with_minor_version(6)
    }

    pub fn with_minor_version(minor: u8) -> Result<Self> {
        let emulator = Emulator::with_version(Version::new(1, minor));
        let runtime = emulator.runtime()?;
        let module = runtime.sync_module()?;
        let mut engine = runtime.engine(0, &loadable(1, 1, 4))?;
        let (input, output) = (engine.alloc_input(0)?, engine.alloc_output(0)?);
        Ok(Self { emulator, runtime, module, engine, input, output })
    }

    /// An object on which the engine plays `role` and the CPU the other part.
    pub fn object(&self, role: Role) -> Result<SyncObj> {
        let cpu_role = if role == Role::Waiter { Role::Signaler } else { Role::Waiter };
        let (cpu, dla) =
            (self.module.cpu_attrs(cpu_role)?, self.engine.sync_attrs(&self.module, role)?);
        self.module.reconcile(&[&cpu, &dla])?.alloc()
    }

    pub fn registered(&mut self, object_type: SyncObjType) -> Result<SyncObj> {
        let object = self.object(match object_type {
            SyncObjType::Pre => Role::Waiter,
            SyncObjType::Eof | SyncObjType::Sof => Role::Signaler,
            _ => Role::SignalerWaiter,
        })?;
        self.engine.register(&object, object_type)?;
        Ok(object)
    }

    pub fn set_eof(&mut self) -> Result<SyncObj> {
        let object = self.registered(SyncObjType::Eof)?;
        self.engine.set_eof_object(&object)?;
        Ok(object)
    }

    pub fn submit(&mut self) -> Result<()> {
        self.engine.submit(&[&self.input], &[&self.output])
    }

    /// Submits a task that starts when the returned signaler signals.
    pub fn submit_gated(&mut self) -> Result<nvmedia_dla::CpuSignaler> {
        let mut signaler = self.registered(SyncObjType::Pre)?.cpu_signaler()?;
        self.engine.insert_pre_fence(&signaler.next_fence()?)?;
        self.submit()?;
        Ok(signaler)
    }
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, reason: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(reason), "{message:?} lacks {reason:?}");
}

#[track_caller]
pub fn assert_clean(emulator: &Emulator) {
    assert_eq!((emulator.faults(), emulator.live_objects()), (vec![], 0));
}

/// Runs `work`, and gives what this thread logged meanwhile.
pub fn logged_by<T>(work: impl FnOnce() -> T) -> (T, String) {
    thread_local!(static LOG: RefCell<String> = RefCell::default());
    struct Logger;
    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata) -> bool {
            true
        }
        fn log(&self, record: &log::Record) {
            LOG.with_borrow_mut(|log| log.push_str(&format!("{}\n", record.args())));
        }
        fn flush(&self) {}
    }
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        log::set_logger(&Logger).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
    });
    LOG.take();
    (work(), LOG.take())
}
