//! The bytes that an access touches: a range, the rows of a 2D copy, or a strided view.

use super::tiling::{Fill, Mask, Tiling};

/// The bytes that `mask` selects among `len` from `address` on.
#[derive(Clone)]
pub(crate) struct Footprint {
    pub address: usize,
    pub len: usize,
    pub mask: Mask,
}

impl Footprint {
    pub fn range(address: usize, len: usize) -> Self {
        Self { address, len, mask: Fill::Same(true) }
    }

    /// These bytes `count` times, `pitch` apart. The repeats must not overlap.
    pub fn repeat(self, count: usize, pitch: usize) -> Self {
        if count == 1 || self.len == 0 {
            return self;
        }
        let row = Tiling::of([(0..self.len, self.mask), (self.len..pitch, Fill::Same(false))]);
        let len = pitch.saturating_mul(count - 1).saturating_add(self.len);
        Self { address: self.address, len, mask: row.repeated() }
    }
}

/// Elements of `size` bytes, with a length and a stride in bytes for each axis.
pub(crate) struct View {
    pub address: usize,
    pub size: usize,
    pub axes: Vec<(usize, usize)>,
}

impl View {
    /// Together these cover the view. There is one, unless its axes interleave.
    pub fn footprints(&self) -> impl Iterator<Item = Footprint> + Clone + use<> {
        let mut axes = self.axes.clone();
        axes.retain(|&(len, stride)| len == 0 || (len > 1 && stride > 0));
        axes.sort_by_key(|&(_, stride)| stride);
        let (mut first, mut interleaved) = (Footprint::range(self.address, self.size), Vec::new());
        for (len, stride) in axes {
            if len > 0 && stride >= first.len {
                first = first.repeat(len, stride);
            } else if len > 0 && first.mask == Fill::Same(true) {
                first.len = first.len.saturating_add(stride.saturating_mul(len - 1));
            } else {
                interleaved.push((len, stride));
            }
        }
        let starts = addresses(self.address, interleaved);
        starts.map(move |address| Footprint { address, ..first.clone() })
    }

    /// The address of each stretch of elements with no gap, in row-major order, and their one size.
    pub fn rows(&self) -> (impl Iterator<Item = usize> + use<>, usize) {
        let (mut axes, mut width) = (self.axes.clone(), self.size);
        axes.retain(|&(len, _)| len != 1);
        while let Some((len, _)) = axes.pop_if(|&mut (len, stride)| len > 0 && stride == width) {
            width *= len;
        }
        (addresses(self.address, axes), width)
    }
}

/// The address of each position along `axes`, with the last axis moving fastest.
fn addresses(first: usize, axes: Vec<(usize, usize)>) -> impl Iterator<Item = usize> + Clone {
    let count = axes.iter().fold(1, |count: usize, &(len, _)| count.saturating_mul(len));
    (0..count).map(move |mut index| {
        axes.iter().rfold(first, |address, &(len, stride)| {
            let position = index % len;
            index /= len;
            address.saturating_add(position.saturating_mul(stride))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEN: usize = 700;

    fn random_view(random: &mut fastrand::Rng) -> View {
        loop {
            let axis =
                |_| (random.usize(1..12), *random.choice(&[0, 1, 2, 3, 4, 7, 8, 24, 60]).unwrap());
            let axes: Vec<_> = (0..3).map(axis).collect();
            let size = random.usize(1..5);
            let span = size + axes.iter().map(|(len, stride)| (len - 1) * stride).sum::<usize>();
            if span <= LEN {
                return View { address: random.usize(..=LEN - span), size, axes };
            }
        }
    }

    #[test]
    fn edits_through_views_agree_with_edits_byte_by_byte() {
        for seed in 0..150 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut tiling, mut bytes) = (Tiling::new(LEN, 0_u8), [0_u8; LEN]);
            for _ in 0..10 {
                let view = random_view(&mut random);
                let (keep, add) = (random.u8(..4), random.u8(..4));
                let (before, mut touched) = (bytes, [false; LEN]);
                let (rows, width) = view.rows();
                rows.for_each(|row| touched[row..row + width].fill(true));
                for (byte, _) in bytes.iter_mut().zip(touched).filter(|(_, touched)| *touched) {
                    *byte = *byte & keep | add;
                }
                for Footprint { address, len, mask } in view.footprints() {
                    tiling.edit(address..address + len, &mask, &mut |place, value| {
                        let is_there =
                            |at: usize| touched[at] && [before[at], bytes[at]].contains(value);
                        assert!(place.clone().all(is_there), "seed {seed}: {place:?}");
                        *value = *value & keep | add;
                    });
                }
                let mut at = 0;
                while at < LEN {
                    let (value, until) = tiling.get(at);
                    assert!(bytes[at..until].iter().all(|byte| byte == value), "seed {seed}");
                    at = until;
                }
                for value in 0..4 {
                    let found = tiling.find_map(&|held| (*held == value).then_some(()));
                    assert_eq!(found.is_some(), bytes.contains(&value), "seed {seed}");
                }
            }
        }
    }

    #[test]
    fn views_of_a_billion_elements_take_a_few_steps() {
        let (mut tiling, mut steps) = (Tiling::new(1 << 36, 0), 0);
        let every_other = vec![(1 << 15, 1 << 20), (1 << 15, 8)];
        let columns = vec![(1 << 14, 4), (1 << 16, 1 << 19)];
        for (address, axes) in [(0, every_other.clone()), (4, every_other), (64, columns)] {
            for Footprint { address, len, mask } in (View { address, size: 4, axes }).footprints() {
                tiling.edit(address..address + len, &mask, &mut |_, value| {
                    *value = *value * 3 + address + 1;
                    steps += 1;
                });
            }
        }
        assert!(steps < 50, "{steps}");
    }
}
