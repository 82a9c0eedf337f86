// Arithmetic on points, for drawing only.

/** @param {Point} a @param {Point} b */
export const plus = (a, b) => a.map((value, axis) => value + b[axis]);
/** @param {Point} a @param {Point} b */
export const minus = (a, b) => a.map((value, axis) => value - b[axis]);
/** @param {Point} a @param {number} factor */
export const times = (a, factor) => a.map((value) => value * factor);
/** @param {Point} a @param {Point} b */
export const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
/** @param {Point} a */
export const length = (a) => Math.hypot(...a);
/** @param {Point} a @param {Point} b */
export const distance = (a, b) => length(minus(a, b));
/** @param {Point} a @param {Point} b @param {number} share */
export const between = (a, b, share) => a.map((value, axis) => value + (b[axis] - value) * share);
/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** Finer than a pixel, and short in an address. @param {Point} point */
export const rounded = (point) => point.map((value) => Number(value.toFixed(4)));

/** The signed angle that turns `a` onto `b`, the short way. @param {Point} a @param {Point} b */
export const angle = (a, b) => Math.atan2(a[0] * b[1] - a[1] * b[0], a[0] * b[0] + a[1] * b[1]);

/** @param {Point} point @param {number} turn */
export function turned([x, y], turn) {
  return [x * Math.cos(turn) - y * Math.sin(turn), x * Math.sin(turn) + y * Math.cos(turn)];
}

/** Part of the way from `a` to `b`, going round the origin. @param {Point} a @param {Point} b @param {number} share */
export function swung(a, b, share) {
  if (!length(a) || !length(b)) return between(a, b, share);
  return times(turned(a, angle(a, b) * share), 1 + (length(b) / length(a) - 1) * share);
}

/** The index of the point nearest to `to`. @param {Point[]} points @param {Point} to */
export function nearest(points, to) {
  const distances = points.map((point) => distance(point, to));
  return distances.reduce((best, value, index) => (value < distances[best] ? index : best), 0);
}

/** The part of a convex polygon where normal · point + offset ≥ 0.
 * @param {Point[]} polygon @param {Point} normal @param {number} offset */
export function clipped(polygon, normal, offset) {
  // Plain loops: a picture of Voronoi cells comes here thousands of times.
  const kept = [];
  for (let i = 0; i < polygon.length; i++) {
    const from = polygon[i];
    const to = polygon[(i + 1) % polygon.length];
    const here = normal[0] * from[0] + normal[1] * from[1] + offset;
    const there = normal[0] * to[0] + normal[1] * to[1] + offset;
    if (here >= 0) kept.push(from);
    if (here >= 0 !== there >= 0) kept.push(between(from, to, here / (here - there)));
  }
  return kept;
}

/** Each site's Voronoi cell within a frame. @param {Point[]} sites @param {Point[]} frame */
export function voronoi(sites, frame) {
  const byX = [...sites.keys()].sort((a, b) => sites[a][0] - sites[b][0]);
  const cells = sites.map(() => frame);
  byX.forEach((own, place) => {
    const [x, y] = sites[own];
    // A site more than twice as far away as the cell's farthest corner cannot cut it. `reach` is that, squared.
    let reach = Infinity;
    for (let step = 1, near = true; near; step++) {
      near = false;
      for (let side = -1; side <= 1; side += 2) {
        const other = byX[place + side * step];
        if (other === undefined) continue;
        const [u, v] = sites[other];
        near ||= (u - x) ** 2 < reach;
        if ((u - x) ** 2 + (v - y) ** 2 >= reach) continue;
        const tied = u === x && v === y && other < own;
        cells[own] = tied ? [] : clipped(cells[own], [x - u, y - v], (u * u + v * v - x * x - y * y) / 2);
        reach = cells[own].reduce(
          (most, corner) => Math.max(most, 4 * ((corner[0] - x) ** 2 + (corner[1] - y) ** 2)),
          0,
        );
      }
    }
  });
  return cells;
}
