// The loops of ../kernels in C. Where Go says //weft:parallel, these say the
// same to OpenMP; restrict stands for the overlap check that Weft makes.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define FOR(i, n) for (int64_t i = 0; i < (n); i++)

typedef const float *restrict input;
typedef float *restrict output;

static void saxpy(float a, input x, output y, int64_t n) {
#pragma omp parallel for simd
  FOR(i, n) y[i] += a * x[i];
}

static float dot(input x, input y, int64_t n) {
  float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  FOR(i, n) sum += x[i] * y[i];
  return sum;
}

static void scan(const int32_t *restrict in, int32_t *restrict out, int64_t n) {
  int32_t sum = 0;
#pragma omp simd reduction(inscan, + : sum)
  FOR(i, n) {
    sum += in[i];
#pragma omp scan inclusive(sum)
    out[i] = sum;
  }
}

static void histogram(const uint8_t *restrict pixels, int32_t *restrict bins, int64_t n) {
  memset(bins, 0, 256 * sizeof *bins);
#pragma omp parallel for reduction(+ : bins[:256])
  FOR(i, n) bins[pixels[i]]++;
}

static void blur(const uint8_t *restrict in, uint8_t *restrict out, int64_t w, int64_t h) {
  uint8_t *restrict tmp = malloc((h + 2) * w * 3);
#pragma omp parallel for
  FOR(y, h + 2) FOR(x, w) FOR(c, 3) {
    int64_t i = (y * (w + 2) + x) * 3 + c;
    tmp[(y * w + x) * 3 + c] = (in[i] + in[i + 3] + in[i + 6]) / 3;
  }
#pragma omp parallel for
  FOR(y, h) FOR(x, w) FOR(c, 3) {
    int64_t i = (y * w + x) * 3 + c;
    out[i] = (tmp[i] + tmp[i + w * 3] + tmp[i + 2 * w * 3]) / 3;
  }
  free(tmp);
}

static inline float sum3x3(input a, int64_t stride, int64_t x, int64_t y) {
  float sum = 0;
  FOR(dy, 3) FOR(dx, 3) sum += a[(y + dy) * stride + x + dx];
  return sum;
}

static void harris(input in, output out, int64_t w, int64_t h) {
  int64_t iw = w + 4, gw = w + 2, gh = h + 2, size = gw * gh * sizeof(float);
  output ix = malloc(size), iy = malloc(size), ixx = malloc(size), iyy = malloc(size), ixy = malloc(size);
#pragma omp parallel for
  FOR(y, gh) FOR(x, gw) {
    int64_t top = y * iw + x, mid = top + iw, bot = mid + iw;
    ix[y * gw + x] = (in[top + 2] - in[top] + 2 * (in[mid + 2] - in[mid]) + in[bot + 2] - in[bot]) * (1.0f / 12);
    iy[y * gw + x] = (in[bot] - in[top] + 2 * (in[bot + 1] - in[top + 1]) + in[bot + 2] - in[top + 2]) * (1.0f / 12);
  }
#pragma omp parallel for simd
  FOR(i, gw * gh) {
    ixx[i] = ix[i] * ix[i];
    iyy[i] = iy[i] * iy[i];
    ixy[i] = ix[i] * iy[i];
  }
#pragma omp parallel for
  FOR(y, h) FOR(x, w) {
    float sxx = sum3x3(ixx, gw, x, y), syy = sum3x3(iyy, gw, x, y), sxy = sum3x3(ixy, gw, x, y);
    out[y * w + x] = sxx * syy - sxy * sxy - 0.04f * (sxx + syy) * (sxx + syy);
  }
  free(ix), free(iy), free(ixx), free(iyy), free(ixy);
}

static void relax(output dst, input src, int64_t n) {
#pragma omp parallel for
  for (int64_t i = 1; i < n - 1; i++)
    for (int64_t j = i * n + 1; j < i * n + n - 1; j++)
      dst[j] = 0.2f * (src[j] + src[j - 1] + src[j + 1] + src[j - n] + src[j + n]);
}

static void jacobi2d(float *a, float *b, int64_t n, int64_t steps) {
  FOR(step, steps) relax(b, a, n), relax(a, b, n);
}

static void gemm(input a, input b, output c, int64_t m, int64_t n, int64_t k) {
#pragma omp parallel for
  FOR(i, m) FOR(j, n) {
    float sum = 0;
    FOR(p, k) sum += a[i * k + p] * b[p * n + j];
    c[i * n + j] = sum;
  }
}

static void conv2d(input in, input weights, input bias, output out, int64_t cin, int64_t cout, int64_t w, int64_t h) {
#pragma omp parallel for
  FOR(o, cout) FOR(y, h) FOR(x, w) {
    float sum = bias[o];
    FOR(c, cin) FOR(ky, 3) FOR(kx, 3)
      sum += in[(c * (h + 2) + y + ky) * (w + 2) + x + kx] * weights[((o * cin + c) * 3 + ky) * 3 + kx];
    out[(o * h + y) * w + x] = fmaxf(sum, 0);
  }
}

static void softmax(input in, output out, int64_t rows, int64_t cols) {
#pragma omp parallel for
  FOR(i, rows) {
    float top = in[i * cols], sum = 0;
#pragma omp simd reduction(max : top)
    FOR(j, cols) top = fmaxf(top, in[i * cols + j]);
#pragma omp simd reduction(+ : sum)
    FOR(j, cols) sum += out[i * cols + j] = expf(in[i * cols + j] - top);
    FOR(j, cols) out[i * cols + j] *= 1 / sum;
  }
}

static inline float normal_cdf(float d) {
  float k = 1 / (1 + 0.2316419f * fabsf(d));
  float poly = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  float tail = 0.39894228f * expf(-0.5f * d * d) * poly;
  return d > 0 ? 1 - tail : tail;
}

static void blackscholes(input spot, input strike, input years, output call, output put, float rate, float vol, int64_t n) {
#pragma omp parallel for simd
  FOR(i, n) {
    float s = spot[i], t = years[i], spread = vol * sqrtf(t);
    float d1 = (logf(s / strike[i]) + (rate + 0.5f * vol * vol) * t) / spread;
    float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread), discounted = strike[i] * expf(-rate * t);
    call[i] = s * n1 - discounted * n2;
    put[i] = discounted * (1 - n2) - s * (1 - n1);
  }
}

static inline int32_t escape(float cr, float ci, int32_t limit) {
  float zr = 0, zi = 0;
  int32_t n = 0;
  for (; n < limit && zr * zr + zi * zi <= 4; n++) {
    float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci, zr = next;
  }
  return n;
}

static void mandelbrot(int32_t *restrict out, int64_t w, int64_t h, float x0, float y0, float dx, float dy, int32_t limit) {
#pragma omp parallel for schedule(dynamic)
  FOR(y, h) FOR(x, w) out[y * w + x] = escape(x0 + x * dx, y0 + y * dy, limit);
}

struct body { float x, y, z, vx, vy, vz, mass; };

static void nbody(struct body *bodies, float dt, int64_t n) {
#pragma omp parallel for
  FOR(i, n) {
    struct body *b = &bodies[i];
    float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    FOR(j, n) {
      float dx = bodies[j].x - b->x, dy = bodies[j].y - b->y, dz = bodies[j].z - b->z;
      float d2 = dx * dx + dy * dy + dz * dz + 0.01f, f = bodies[j].mass / (d2 * sqrtf(d2));
      ax += f * dx, ay += f * dy, az += f * dz;
    }
    b->vx += dt * ax, b->vy += dt * ay, b->vz += dt * az;
  }
  for (struct body *b = bodies; b < bodies + n; b++) b->x += dt * b->vx, b->y += dt * b->vy, b->z += dt * b->vz;
}

static void spmv(output y, const int32_t *restrict row_start, const int32_t *restrict col, input val, input x, int64_t n) {
#pragma omp parallel for
  FOR(i, n) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t p = row_start[i]; p < row_start[i + 1]; p++) sum += val[p] * x[col[p]];
    y[i] = sum;
  }
}

static void transpose(input in, output out, int64_t rows, int64_t cols) {
#pragma omp parallel for
  FOR(i, rows) FOR(j, cols) out[j * rows + i] = in[i * cols + j];
}

struct particle { float x, y, vx, vy, cxx, cxy, cyx, cyy, volume; };

static inline void spline(float f, float w[3]) {
  w[0] = 0.5f * (1.5f - f) * (1.5f - f), w[1] = 0.75f - (f - 1) * (f - 1), w[2] = 0.5f * (f - 0.5f) * (f - 0.5f);
}

// Each node of the grid is three floats: two of momentum, then the mass.
static void p2g(const struct particle *restrict particles, output grid, int64_t n, float mass, float stiffness, int64_t count) {
  float dx = 1.0f / n;
#pragma omp parallel for reduction(+ : grid[:3 * n * n])
  FOR(k, count) {
    struct particle p = particles[k];
    float gx = p.x * n, gy = p.y * n, wx[3], wy[3];
    int64_t bx = gx - 0.5f, by = gy - 0.5f;
    float fx = gx - bx, fy = gy - by, stress = stiffness * (1 - p.volume);
    float axx = mass * p.cxx + stress, axy = mass * p.cxy, ayx = mass * p.cyx, ayy = mass * p.cyy + stress;
    spline(fx, wx), spline(fy, wy);
    FOR(i, 3) FOR(j, 3) {
      float ox = (i - fx) * dx, oy = (j - fy) * dx, w = wx[i] * wy[j];
      float *g = &grid[3 * ((bx + i) * n + by + j)];
      g[0] += w * (mass * p.vx + axx * ox + axy * oy);
      g[1] += w * (mass * p.vy + ayx * ox + ayy * oy);
      g[2] += w * mass;
    }
  }
}
