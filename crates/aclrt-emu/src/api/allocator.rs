//! The program's own allocators. The runtime only keeps one for each stream, for libraries to use.

use aclrt::sys::*;
use rustc_hash::FxHashMap;

use super::Call;
use super::args::{HandleOut, Ptr};
use super::entry::entry_points;
use crate::code::{self, Outcome, ensure, refuse};
use crate::engine::Table;

#[derive(Clone, Copy, Default)]
struct Allocator {
    object: usize,
    allocate: aclrtAllocatorAllocFunc,
    free: aclrtAllocatorFreeFunc,
    advise: aclrtAllocatorAllocAdviseFunc,
    address: aclrtAllocatorGetAddrFromBlockFunc,
}

#[derive(Default)]
pub(crate) struct Allocators {
    descriptors: Table<Allocator>,
    /// A descriptor's handle and a copy of it. The runtime never checks that the key is a stream.
    by_stream: FxHashMap<usize, (usize, Allocator)>,
}

/// Where a call stores the parts of an allocator that the program wants.
type Parts = (
    Option<HandleOut>,
    Option<Ptr<aclrtAllocatorAllocFunc>>,
    Option<Ptr<aclrtAllocatorFreeFunc>>,
    Option<Ptr<aclrtAllocatorAllocAdviseFunc>>,
    Option<Ptr<aclrtAllocatorGetAddrFromBlockFunc>>,
);

impl Call<'_> {
    fn create_allocator(&mut self) -> Outcome<usize> {
        Ok(self.allocators.descriptors.add(Allocator::default()))
    }

    fn destroy_allocator(&mut self, handle: usize) -> Outcome {
        self.allocators.descriptors.find(handle, "allocator descriptor")?;
        self.allocators.descriptors.remove(handle);
        Ok(())
    }

    fn set_allocator_object(&mut self, handle: usize, object: usize) -> Outcome {
        ensure!(object != 0, code::INVALID_PARAM, "the allocator is null");
        self.allocators.descriptors.find_mut(handle, "allocator descriptor")?.object = object;
        Ok(())
    }

    fn set_allocator_function<F>(
        &mut self,
        handle: usize,
        function: Option<F>,
        part: fn(&mut Allocator) -> &mut Option<F>,
    ) -> Outcome {
        ensure!(function.is_some(), code::INVALID_PARAM, "the function is null");
        *part(self.allocators.descriptors.find_mut(handle, "allocator descriptor")?) = function;
        Ok(())
    }

    fn register_allocator(&mut self, stream: usize, handle: usize) -> Outcome {
        ensure!(stream != 0, code::INVALID_PARAM, "the stream is null");
        let found = *self.allocators.descriptors.find(handle, "allocator descriptor")?;
        ensure!(
            found.object != 0
                && found.allocate.is_some()
                && found.free.is_some()
                && found.address.is_some(),
            code::INVALID_PARAM,
            "the descriptor needs its object, and every function except the advising one"
        );
        self.allocators.by_stream.insert(stream, (handle, found));
        Ok(())
    }

    fn unregister_allocator(&mut self, stream: usize) -> Outcome {
        ensure!(stream != 0, code::INVALID_PARAM, "the stream is null");
        self.allocators.by_stream.remove(&stream);
        Ok(())
    }

    fn allocator_of(&mut self, stream: usize, out: HandleOut, parts: Parts) -> Outcome {
        let Some(&(handle, found)) = self.allocators.by_stream.get(&stream) else {
            refuse!(code::INVALID_PARAM, "the stream has no allocator")
        };
        let (object, allocate, free, advise, address) = parts;
        object.map_or(Ok(()), |out| out.set_handle(found.object))?;
        allocate.map_or(Ok(()), |out| out.set(found.allocate))?;
        free.map_or(Ok(()), |out| out.set(found.free))?;
        advise.map_or(Ok(()), |out| out.set(found.advise))?;
        address.map_or(Ok(()), |out| out.set(found.address))?;
        out.set_handle(handle)
    }
}

entry_points! {
    aclrtAllocatorCreateDesc() -> aclrtAllocatorDesc => create_allocator();
    aclrtAllocatorDestroyDesc(descriptor: aclrtAllocatorDesc) => destroy_allocator(descriptor);
    aclrtAllocatorSetObjToDesc(descriptor: aclrtAllocatorDesc, object: aclrtAllocator) => set_allocator_object(descriptor, object);
    aclrtAllocatorSetAllocFuncToDesc(descriptor: aclrtAllocatorDesc, function: aclrtAllocatorAllocFunc)
        => set_allocator_function(descriptor, function, |found| &mut found.allocate);
    aclrtAllocatorSetFreeFuncToDesc(descriptor: aclrtAllocatorDesc, function: aclrtAllocatorFreeFunc)
        => set_allocator_function(descriptor, function, |found| &mut found.free);
    aclrtAllocatorSetAllocAdviseFuncToDesc(descriptor: aclrtAllocatorDesc, function: aclrtAllocatorAllocAdviseFunc)
        => set_allocator_function(descriptor, function, |found| &mut found.advise);
    aclrtAllocatorSetGetAddrFromBlockFuncToDesc(descriptor: aclrtAllocatorDesc, function: aclrtAllocatorGetAddrFromBlockFunc)
        => set_allocator_function(descriptor, function, |found| &mut found.address);
    aclrtAllocatorRegister(stream: aclrtStream, descriptor: aclrtAllocatorDesc) => register_allocator(stream, descriptor);
    aclrtAllocatorUnregister(stream: aclrtStream) => unregister_allocator(stream);
    aclrtAllocatorGetByStream(
        stream: aclrtStream, out: *mut aclrtAllocatorDesc, object: *mut aclrtAllocator,
        allocate: *mut aclrtAllocatorAllocFunc, free: *mut aclrtAllocatorFreeFunc,
        advise: *mut aclrtAllocatorAllocAdviseFunc, address: *mut aclrtAllocatorGetAddrFromBlockFunc
    ) => allocator_of(stream, out, (object, allocate, free, advise, address));
}
