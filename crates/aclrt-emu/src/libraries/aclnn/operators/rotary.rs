//! Rotary position embeddings.

use super::index::position;
use super::prelude::*;

/// Rotates pairs of elements that are `distance` apart, in each block of twice that.
fn turn(row: &mut [f32], distance: usize, cos: &[f32], sin: &[f32]) {
    for block in (0..row.len()).step_by(2 * distance) {
        for (first, second) in (block..block + distance).map(|first| (first, first + distance)) {
            let (a, b) = (row[first], row[second]);
            row[first] = a * cos[first] - b * sin[first];
            row[second] = b * cos[second] + a * sin[second];
        }
    }
}

/// The rotation of `x` into `out`, by tables that have been expanded to its shape.
struct Rotation {
    x: Tensor,
    tables: [Tensor; 2],
    distance: usize,
    out: Tensor,
}

impl Rotation {
    fn new(
        x: Tensor,
        [cos, sin]: [&Tensor; 2],
        distance: usize,
        out: Tensor,
    ) -> KernelResult<Self> {
        x.require_type(FLOATS).and(cos.require_type(&[x.kind]))?;
        sin.require_like(cos).and(out.require_like(&x))?;
        let ([.., width], [.., table_width]) = (x.axes::<4>()?, cos.axes::<4>()?);
        require!(
            width == table_width,
            "`{}` has rows of {width}, and the tables of {table_width}",
            x.name
        );
        let tables = [cos.expand(&x.shape)?, sin.expand(&x.shape)?];
        Ok(Self { x, tables, distance, out })
    }

    fn run(&self, call: &KernelCall) -> KernelResult {
        let (mut values, len) = (self.x.read(call)?, self.x.row_len());
        let (cos, sin) = (self.tables[0].read(call)?, self.tables[1].read(call)?);
        for ((row, cos), sin) in values.chunks_mut(len).zip(cos.chunks(len)).zip(sin.chunks(len)) {
            turn(row, self.distance, cos, sin);
        }
        self.out.write(call, &values)
    }
}

/// The distance between paired elements in a row of `width`, if it is cut into these many parts.
fn part_of(width: usize, parts: usize) -> KernelResult<usize> {
    require!(
        width.is_multiple_of(parts),
        "the head size is {width}, and must be a multiple of {parts}"
    );
    Ok(width / parts)
}

pub fn rotate(args: &mut Arguments) -> KernelResult<Plan> {
    let (x, cos, sin) = (args.tensor("x")?, args.tensor("cos")?, args.tensor("sin")?);
    let (mode, out) = (args.value::<i64>("mode")?, args.tensor("out")?);
    out.require_contiguous()?;
    let (shape, table) = (x.axes::<4>()?, cos.axes::<4>()?);
    let (width, is_newest) = (shape[3], args.product() == Product::Atlas350);
    let distance = match mode {
        0 => part_of(width, 2)?,
        1 => part_of(width, 2).map(|_| 1)?,
        2 if is_newest => part_of(width, 4)?,
        _ => return Err(format!("there is no mode {mode} for this product in the emulator").into()),
    };
    let most = if is_newest { 1024 } else { 895 };
    require!(width <= most, "the head size is {width}, and may be {most}");
    // The axes B, S and N of the layouts BNSD, BSND and SBND.
    let fits = |[batch, sequence, heads]: [usize; 3]| {
        let kept = |axes: &[usize]| {
            (0..3).all(|axis| table[axis] == if axes.contains(&axis) { shape[axis] } else { 1 })
        };
        match mode {
            0 => {
                shape[batch].max(shape[heads]) < 1000
                    && (kept(&[sequence]) || kept(&[batch, sequence]) || kept(&[0, 1, 2]))
            }
            _ => shape[batch] * shape[heads] < 1000 && kept(&[sequence]),
        }
    };
    require!(
        is_newest || x.len() == 0 || [[0, 2, 1], [0, 1, 2], [1, 0, 2]].into_iter().any(fits),
        "in mode {mode}, tables of shape {table:?} do not go with an `x` of {shape:?}, or B and N are too large"
    );
    let rotation = Rotation::new(x, [&cos, &sin], distance, out)?;
    Ok(Plan::new(move |call| rotation.run(call)))
}

pub fn rotate_in_place(args: &mut Arguments) -> KernelResult<Plan> {
    let (query, key) = (args.tensor("queryRef")?, args.tensor("keyRef")?);
    let (cos, sin) = (args.tensor("cos")?, args.tensor("sin")?);
    let (layout, mode) = (args.value::<i64>("layout")?, args.optional_text("rotaryMode")?);
    require!((1..=3).contains(&layout), "there is no layout {layout}");
    let (mut shape, heads) = (query.axes::<4>()?, if layout == 3 { 1 } else { 2 });
    let width = shape[3];
    require!(query.len() > 0 && key.len() > 0, "the query and the key must not be empty");
    shape[heads] = key.axes::<4>()?[heads];
    key.require_shape(&shape)?;
    if args.product() != Product::Atlas350 {
        require!(width == 128, "the head size is {width}, and must be 128");
        shape[heads] = 1;
        cos.require_shape(&shape)?;
    }
    let distance = match mode.as_deref().unwrap_or("half") {
        "half" => part_of(width, 2)?,
        "quarter" => part_of(width, 4)?,
        "interleave" => part_of(width, 2).map(|_| 1)?,
        other => return Err(format!("there is no rotaryMode {other:?}").into()),
    };
    let in_place = |x: Tensor| Rotation::new(x.clone(), [&cos, &sin], distance, x);
    let (query, key) = (in_place(query)?, in_place(key)?);
    Ok(Plan::new(move |call| query.run(call).and_then(|()| key.run(call))))
}

/// A row of the cache has the cosines and then the sines. It may cover only the start of a head.
pub fn rotate_by_position(args: &mut Arguments) -> KernelResult<Plan> {
    let (positions, query, key) =
        (args.tensor("positions")?, args.tensor("queryIn")?, args.tensor("keyIn")?);
    let (cache, sections) = (args.tensor("cosSinCache")?, args.optional_ints("mropeSection")?);
    let (head, halves) = (args.value::<i64>("headSize")?, args.value::<bool>("isNeoxStyle")?);
    let pairs = [(query, args.tensor("queryOut")?), (key, args.tensor("keyOut")?)];
    let ([tokens, _], [cached, width]) = (pairs[0].0.axes()?, cache.axes()?);
    positions.require_type(&[I64]).and(cache.require_type(FLOATS))?;
    let half = part_of(width, 2)?;
    require!(
        half > 0 && width as i64 <= head,
        "`cosSinCache` has rows of {width}, for heads of {head}"
    );
    let head = head as usize;
    for (x, out) in &pairs {
        x.require_type(&[cache.kind]).and(out.require_like(x))?;
        x.require_shape(&[tokens, x.axes::<2>()?[1]]).and(x.split(1, head).map(drop))?;
    }
    // Each section of the angles has a row of `positions` of its own.
    let sections =
        match sections.filter(|sections| sections.first().is_some_and(|&first| first > 0)) {
            None => vec![half],
            Some(sections) => lengths("mropeSection", &sections)?,
        };
    require!(
        matches!(sections.len(), 1 | 3) && sections.iter().sum::<usize>() == half,
        "`mropeSection` is {sections:?}, and must be three lengths that add up to {half}"
    );
    let positions =
        positions.filled_as(&[sections.len(), tokens][usize::from(sections.len() == 1)..])?;
    Ok(Plan::new(move |call| {
        let positions = positions.read::<i64>(call)?;
        let mut values = [pairs[0].0.read(call)?, pairs[1].0.read(call)?];
        for token in 0..tokens {
            let (mut cos, mut sin) = (Vec::new(), Vec::new());
            for (section, &len) in sections.iter().enumerate() {
                let row = position(positions[section * tokens + token], cached, "rows", &cache)?;
                let (row, start) = (cache.select(0, row)?.read::<f32>(call)?, cos.len());
                cos.extend(&row[start..][..len]);
                sin.extend(&row[half + start..][..len]);
            }
            let both = |table: &[f32]| {
                (0..width).map(|at| table[if halves { at % half } else { at / 2 }]).collect()
            };
            let (cos, sin): (Vec<_>, Vec<_>) = (both(&cos), both(&sin));
            for values in &mut values {
                let len = values.len() / tokens;
                for head in values[token * len..][..len].chunks_mut(head) {
                    turn(&mut head[..width], if halves { half } else { 1 }, &cos, &sin);
                }
            }
        }
        pairs.iter().zip(&values).try_for_each(|((_, out), values)| out.write(call, values))
    }))
}
