//! Matching a stand-in with the kernel that a compiled binary declares.

use std::ops::Range;

use super::{KernelType, StandIn};

/// What a binary says of one of its kernels.
pub(crate) struct Declared {
    pub kind: Option<KernelType>,
    /// Cube and vector cores.
    pub ratio: [u16; 2],
    pub schedule_mode: u32,
    pub wants_sync_address: bool,
    /// What `aclrtBinaryGetFunctionByEntry` finds it by.
    pub entry: Option<u64>,
    pub params: Option<Vec<Range<usize>>>,
    /// The size of the packed arguments, rounded up to 8.
    pub packed_size: Option<usize>,
}

impl Declared {
    fn check(&self, stand_in: &StandIn) -> Result<(), String> {
        let sizes = |params: &[Range<usize>]| params.iter().map(Range::len).collect::<Vec<_>>();
        let (given, packed) = (sizes(&stand_in.params), stand_in.packed_size());
        match (self.kind, self.params.as_deref().map(sizes), self.packed_size) {
            (Some(kind), ..) if stand_in.states_kind && kind != stand_in.kind => {
                Err(format!("is of type {kind:?}, and its stand-in of type {:?}", stand_in.kind))
            }
            (_, Some(sizes), _) if sizes != given => {
                Err(format!("has parameters of {sizes:?} bytes, and its stand-in of {given:?}"))
            }
            (_, None, Some(size)) if size != packed => Err(format!(
                "takes {size} bytes of arguments, hidden ones included, and its stand-in {packed}"
            )),
            _ => Ok(()),
        }
    }

    /// The kernel as declared, with the stand-in's body. It is of type `default` unless the binary
    /// gives one.
    pub fn with_body_of(
        &self,
        name: &str,
        stand_in: Option<&StandIn>,
        default: KernelType,
    ) -> Result<StandIn, String> {
        let checked = stand_in.map_or(Ok(()), |stand_in| self.check(stand_in));
        checked.map_err(|difference| format!("in this binary, kernel `{name}` {difference}"))?;
        let params = self.params.as_ref().or(stand_in.map(|stand_in| &stand_in.params));
        Ok(StandIn {
            name: name.into(),
            params: params.cloned().unwrap_or_default(),
            kind: self.kind.unwrap_or(default),
            states_kind: true,
            ratio: self.ratio,
            schedule_mode: self.schedule_mode,
            wants_sync_address: self.wants_sync_address,
            has_metadata: self.params.is_some(),
            sync_address: stand_in.is_some_and(|stand_in| stand_in.sync_address),
            symbol: None,
            body: stand_in.and_then(|stand_in| stand_in.body.clone()),
        })
    }
}
