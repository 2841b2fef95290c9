//! An engine's sync objects: their registration, and the fences before and after a task.

use crate::ffi::call;
use crate::{
    AttrList, Engine, Error, Fence, MediaStatus, Result, Role, SyncModule, SyncObj, Version, sys,
};

/// The most pre-fences that one task can wait for.
#[doc(alias = "NVMEDIA_DLA_MAX_PRENVSCISYNCFENCES")]
pub const MAX_PRE_FENCES: usize = sys::NVMEDIA_DLA_MAX_PRENVSCISYNCFENCES as usize;

/// The most objects of one [`SyncObjType`] that an engine can register.
pub const MAX_OBJECTS_PER_TYPE: usize = 16;

/// How an engine uses a sync object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[doc(alias = "NvMediaNvSciSyncObjType")]
#[non_exhaustive]
pub enum SyncObjType {
    /// Tasks wait for the object's fences, called pre-fences, before they start.
    Pre,
    /// The end of each task (end of frame) signals it.
    Eof,
    /// The start of each task (start of frame) signals it.
    Sof,
    /// Both `Eof` and `Pre`.
    EofPre,
    /// Like `Sof`. Despite the name, NVIDIA does not list it as a source of pre-fences.
    SofPre,
}

const PRE_TYPES: &[SyncObjType] = &[SyncObjType::Pre, SyncObjType::EofPre];
const EOF_TYPES: &[SyncObjType] = &[SyncObjType::Eof, SyncObjType::EofPre];
const SOF_TYPES: &[SyncObjType] = &[SyncObjType::Sof, SyncObjType::SofPre];

/// What an engine signals, and whether it has begun to.
#[derive(Debug, Default)]
pub(crate) struct Frames {
    eof: Option<SyncObj>,
    sof: Option<SyncObj>,
    /// `None` before the first submit.
    pub(crate) last_submit_succeeded: Option<bool>,
}

impl Engine {
    /// The attributes that this engine needs in a sync object, to use it in `role`.
    #[doc(alias = "NvMediaDlaFillNvSciSyncAttrList")]
    pub fn sync_attrs(&self, module: &SyncModule, role: Role) -> Result<AttrList> {
        self.runtime().require_same(module.runtime())?;
        let client = match role {
            Role::Signaler => sys::NVMEDIA_SIGNALER,
            Role::Waiter => sys::NVMEDIA_WAITER,
            Role::SignalerWaiter => sys::NVMEDIA_SIGNALER_WAITER,
        };
        let list = module.empty_attrs()?;
        // SAFETY: both handles are live.
        unsafe {
            call!(
                self.functions(),
                NvMediaDlaFillNvSciSyncAttrList(self.as_raw(), list.as_raw(), client)
            )
        }?;
        Ok(list)
    }

    /// Registers an object until teardown. An engine can register an object only once, as one type,
    /// and at most [`MAX_OBJECTS_PER_TYPE`] objects of each type.
    #[doc(alias = "NvMediaDlaRegisterNvSciSyncObj")]
    pub fn register(&mut self, object: &SyncObj, object_type: SyncObjType) -> Result<()> {
        if SOF_TYPES.contains(&object_type) {
            self.require_sof_support()?;
        }
        if let Some(registered) = self.type_of(object)? {
            return Err(Error::AlreadyRegistered(registered));
        }
        if self.count_of(&[object_type]) == MAX_OBJECTS_PER_TYPE {
            return Err(Error::TooManyObjects(object_type));
        }
        let raw_type = match object_type {
            SyncObjType::Pre => sys::NVMEDIA_PRESYNCOBJ,
            SyncObjType::Eof => sys::NVMEDIA_EOFSYNCOBJ,
            SyncObjType::Sof => sys::NVMEDIA_SOFSYNCOBJ,
            SyncObjType::EofPre => sys::NVMEDIA_EOF_PRESYNCOBJ,
            SyncObjType::SofPre => sys::NVMEDIA_SOF_PRESYNCOBJ,
        };
        let (functions, dla, raw) = (self.functions(), self.as_raw(), object.as_raw());
        // SAFETY: both are live, and the engine keeps the object for as long as it is registered.
        match unsafe { call!(functions, NvMediaDlaRegisterNvSciSyncObj(dla, raw_type, raw)) } {
            Ok(()) => {
                self.resources_mut().objects.push((object.clone(), object_type));
                Ok(())
            }
            Err(error) if error.is_media(MediaStatus::NOT_SUPPORTED) => {
                Err(Error::invalid(format!(
                    "the object cannot serve as {object_type:?}; reconcile it with `Engine::sync_attrs` in that role"
                )))
            }
            Err(error) => {
                self.resources_mut().doubtful_objects.push(object.clone());
                Err(error)
            }
        }
    }

    /// Chooses the one object that the end of each task signals. Call this before the first submit.
    /// The object must be registered as `Eof` or `EofPre`.
    #[doc(alias = "NvMediaDlaSetNvSciSyncObjforEOF")]
    pub fn set_eof_object(&mut self, object: &SyncObj) -> Result<()> {
        self.require_type(object, EOF_TYPES)?;
        self.require_settable(&self.frames.eof)?;
        // SAFETY: the object is registered with this engine.
        unsafe {
            call!(self.functions(), NvMediaDlaSetNvSciSyncObjforEOF(self.as_raw(), object.as_raw()))
        }?;
        self.frames.eof = Some(object.clone());
        Ok(())
    }

    /// Chooses the one object that the start of each task signals. Call this before the first
    /// submit. The object must be registered as `Sof` or `SofPre`. [`Error::Unsupported`] on
    /// versions 1.1 and 1.2.
    #[doc(alias = "NvMediaDlaSetNvSciSyncObjforSOF")]
    pub fn set_sof_object(&mut self, object: &SyncObj) -> Result<()> {
        self.require_sof_support()?;
        self.require_type(object, SOF_TYPES)?;
        self.require_settable(&self.frames.sof)?;
        // SAFETY: the object is registered with this engine.
        unsafe {
            call!(self.functions(), NvMediaDlaSetNvSciSyncObjforSOF(self.as_raw(), object.as_raw()))
        }?;
        self.frames.sof = Some(object.clone());
        Ok(())
    }

    /// Makes the next task wait for `fence`, whose object must be registered as `Pre` or `EofPre`.
    /// A task takes up to [`MAX_PRE_FENCES`].
    #[doc(alias = "NvMediaDlaInsertPreNvSciSyncFence")]
    pub fn insert_pre_fence(&mut self, fence: &Fence) -> Result<()> {
        self.require_type(fence.object(), PRE_TYPES)?;
        // SAFETY: the fence is valid, and its object is registered with this engine.
        match unsafe {
            call!(
                self.functions(),
                NvMediaDlaInsertPreNvSciSyncFence(self.as_raw(), fence.as_raw())
            )
        } {
            Err(error) if error.is_media(MediaStatus::NOT_SUPPORTED) => {
                Err(Error::TooManyPreFences)
            }
            result => result,
        }
    }

    /// A fence that expires when the latest task ends.
    #[doc(alias = "NvMediaDlaGetEOFNvSciSyncFence")]
    pub fn eof_fence(&self) -> Result<Fence> {
        let unset = "end-of-frame fences need `set_eof_object` before the first submit";
        let object = self.frames.eof.as_ref().ok_or(Error::OutOfOrder(unset))?;
        self.require_task()?;
        // SAFETY: the object is registered with this engine, and the call fills in a new fence of it.
        unsafe {
            Fence::filled_by(object, |out| {
                call!(
                    self.functions(),
                    NvMediaDlaGetEOFNvSciSyncFence(self.as_raw(), object.as_raw(), out)
                )
            })
        }
    }

    /// A fence that expires when the latest task starts. [`Error::Unsupported`] on versions 1.1
    /// and 1.2.
    #[doc(alias = "NvMediaDlaGetSOFNvSciSyncFence")]
    pub fn sof_fence(&self) -> Result<Fence> {
        self.require_sof_support()?;
        let unset = "start-of-frame fences need `set_sof_object` before the first submit";
        let object = self.frames.sof.as_ref().ok_or(Error::OutOfOrder(unset))?;
        self.require_task()?;
        // SAFETY: the object is registered with this engine, and the call fills in a new fence of it.
        unsafe {
            Fence::filled_by(object, |out| {
                call!(
                    self.functions(),
                    NvMediaDlaGetSOFNvSciSyncFence(self.as_raw(), object.as_raw(), out)
                )
            })
        }
    }

    /// A precondition of `NvMediaDlaSubmit`, checked while the objects can still be set.
    pub(crate) fn check_frame_objects(&self) -> Result<()> {
        let frames = &self.frames;
        let unset = [(EOF_TYPES, &frames.eof), (SOF_TYPES, &frames.sof)]
            .iter()
            .any(|(types, chosen)| chosen.is_none() && self.count_of(types) > 0);
        if unset && frames.last_submit_succeeded.is_none() {
            return Err(Error::OutOfOrder(
                "an object is registered for the engine to signal; call `set_eof_object` or `set_sof_object` first",
            ));
        }
        Ok(())
    }

    fn type_of(&self, object: &SyncObj) -> Result<Option<SyncObjType>> {
        self.runtime().require_same(object.runtime())?;
        let mut objects = self.resources().objects.iter();
        Ok(objects.find_map(|(known, kind)| (known.as_raw() == object.as_raw()).then_some(*kind)))
    }

    fn count_of(&self, types: &[SyncObjType]) -> usize {
        let objects = self.resources().objects.iter();
        objects.filter(|(_, kind)| types.contains(kind)).count()
    }

    fn require_type(&self, object: &SyncObj, expected: &'static [SyncObjType]) -> Result<()> {
        match self.type_of(object)? {
            Some(found) if expected.contains(&found) => Ok(()),
            found => Err(Error::WrongObjectType { expected, found }),
        }
    }

    fn require_settable(&self, chosen: &Option<SyncObj>) -> Result<()> {
        Err(Error::OutOfOrder(match (chosen, self.frames.last_submit_succeeded) {
            (None, None) => return Ok(()),
            (Some(_), _) => {
                "an engine signals one object at each end of a frame, and this one is set already"
            }
            (None, Some(_)) => "the object to signal must be set before the first submit",
        }))
    }

    /// After a failed submit, the library's "latest task" could be the one before.
    fn require_task(&self) -> Result<()> {
        match self.frames.last_submit_succeeded {
            Some(true) => Ok(()),
            _ => Err(Error::OutOfOrder("a task has fences only after its submit has succeeded")),
        }
    }

    /// Before 1.3 the functions do not work, and safety builds omit them until 1.6.
    fn require_sof_support(&self) -> Result<()> {
        let exported = self.functions().NvMediaDlaSetNvSciSyncObjforSOF.is_some();
        if exported && self.runtime().version() >= Version::new(1, 3) {
            return Ok(());
        }
        Err(Error::Unsupported("start-of-frame signaling (in every build from version 1.6)"))
    }
}
