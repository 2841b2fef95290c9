//! Attention's layouts, and the sequences of a batch as views of them.

use super::super::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Bsh,
    Bsnd,
    Bnsd,
    /// The packed layouts, where the sequences follow each other along one axis.
    Tnd,
    Ntd,
}

impl Layout {
    /// The layouts of the inputs and of the output.
    pub fn parse(name: &str, has_packed: bool) -> KernelResult<(Self, Self)> {
        Ok(match name {
            "BSH" => (Self::Bsh, Self::Bsh),
            "BSND" => (Self::Bsnd, Self::Bsnd),
            "BNSD" => (Self::Bnsd, Self::Bnsd),
            "BNSD_BSND" => (Self::Bnsd, Self::Bsnd),
            "TND" if has_packed => (Self::Tnd, Self::Tnd),
            "TND_NTD" if has_packed => (Self::Tnd, Self::Ntd),
            "NTD_TND" if has_packed => (Self::Ntd, Self::Tnd),
            _ => {
                return Err(
                    format!("the emulator has no inputLayout {name:?} for this operator").into()
                );
            }
        })
    }

    pub fn is_packed(self) -> bool {
        matches!(self, Self::Tnd | Self::Ntd)
    }

    /// A view of `tensor` as batch × token × head × width. A packed batch has length 1.
    pub fn view(self, tensor: &Tensor, heads: usize) -> KernelResult<Tensor> {
        tensor.require_contiguous()?;
        let view = match self {
            Self::Bsh => tensor.axes::<3>().and_then(|_| tensor.split(2, heads))?,
            Self::Bsnd => tensor.axes::<4>().map(|_| tensor.clone())?,
            Self::Bnsd => tensor.axes::<4>().map(|_| tensor.permuted([0, 2, 1, 3]))?,
            Self::Tnd => tensor.axes::<3>().map(|_| tensor.with_unit_axis(0))?,
            Self::Ntd => {
                tensor.axes::<3>().map(|_| tensor.permuted([1, 0, 2]).with_unit_axis(0))?
            }
        };
        require!(
            view.shape[2] == heads,
            "`{}` has {} heads, and must have {heads}",
            view.name,
            view.shape[2]
        );
        Ok(view)
    }

    /// The same view of a paged cache, with a page in place of each sequence.
    pub fn view_pages(self, cache: &Tensor, heads: usize) -> KernelResult<Tensor> {
        if cache.rank() == 4 && matches!(self, Self::Bnsd | Self::Tnd) {
            return Self::Bnsd.view(cache, heads);
        }
        let view = Self::Bsh.view(cache, heads)?;
        require!(
            cache.row_len() <= 65535,
            "a token of `{}` has more than 65535 values",
            cache.name
        );
        Ok(view)
    }
}

/// Where one sequence's tokens are in a view: at which position of the batch, and which of them.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub batch: usize,
    pub start: usize,
    pub len: usize,
}

impl Span {
    /// The spans of `batch` sequences of at most `room` tokens. One length serves them all.
    pub fn padded(
        name: &str,
        lengths: Option<&[i64]>,
        batch: usize,
        room: usize,
    ) -> KernelResult<Vec<Self>> {
        let all = [room as i64];
        let lengths = lengths.filter(|lengths| !lengths.is_empty()).unwrap_or(&all);
        require!(
            lengths.len() == 1 || lengths.len() >= batch,
            "`{name}` has {} lengths, for a batch of {batch}",
            lengths.len()
        );
        let span = |batch: usize| {
            let len = lengths[batch.min(lengths.len() - 1)];
            require!(
                (0..=room as i64).contains(&len),
                "`{name}` has {len}, and there is room for {room} tokens"
            );
            Ok(Self { batch, start: 0, len: len as usize })
        };
        (0..batch).map(span).collect()
    }

    /// The spans that end at running totals, the last of which is `total`.
    pub fn packed(name: &str, ends: Option<&[i64]>, total: usize) -> KernelResult<Vec<Self>> {
        let ends = ends.unwrap_or_default();
        require!(
            ends.len() <= 4096
                && ends.is_sorted()
                && ends.last() == Some(&(total as i64))
                && ends[0] >= 0,
            "in a packed layout, `{name}` must be up to 4096 running totals that end in {total}"
        );
        let starts = [0].iter().chain(ends);
        Ok(starts
            .zip(ends)
            .map(|(&start, &end)| Self {
                batch: 0,
                start: start as usize,
                len: (end - start) as usize,
            })
            .collect())
    }

    /// Its part of a view, as token × head × width.
    pub fn of(self, view: &Tensor) -> KernelResult<Tensor> {
        view.select(0, self.batch)?.narrow(0, self.start..self.start + self.len)
    }
}
