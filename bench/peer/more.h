// The loops of ../more in C, under the rules of loops.h.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define RANGE(i, lo, hi) for (int64_t i = (lo); i < (hi); i++)

typedef const double *restrict input64;
typedef double *restrict output64;
typedef const uint8_t *restrict bytes_in;

static void syrk(input64 a, output64 c, int64_t n, int64_t k) {
#pragma omp parallel for schedule(dynamic, 4)
  FOR(i, n) FOR(j, i + 1) {
    double sum = c[i * n + j];
    FOR(p, k) sum += a[i * k + p] * a[j * k + p];
    c[i * n + j] = sum;
  }
}

static void covariance(output64 data, output64 cov, int64_t n, int64_t m) {
  output64 mean = calloc(m, sizeof(double));
  FOR(i, n) FOR(j, m) mean[j] += data[i * m + j];
#pragma omp parallel for
  FOR(i, n) FOR(j, m) data[i * m + j] -= mean[j] / n;
#pragma omp parallel for
  FOR(a, m) FOR(b, m) {
    double sum = 0;
    FOR(i, n) sum += data[i * m + a] * data[i * m + b];
    cov[a * m + b] = sum / (n - 1);
  }
  free(mean);
}

static void atax(input64 a, input64 x, output64 y, int64_t m, int64_t n) {
  FOR(j, n) y[j] = 0;
  FOR(i, m) {
    double dot = 0;
#pragma omp simd reduction(+ : dot)
    FOR(j, n) dot += a[i * n + j] * x[j];
    FOR(j, n) y[j] += a[i * n + j] * dot;
  }
}

static void mvt(input64 a, output64 x1, output64 x2, input64 y1, input64 y2, int64_t n) {
#pragma omp parallel for
  FOR(i, n) FOR(j, n) x1[i] += a[i * n + j] * y1[j];
#pragma omp parallel for
  FOR(i, n) FOR(j, n) x2[i] += a[j * n + i] * y2[j];
}

static void doitgen(input64 a, input64 c, output64 out, int64_t nr, int64_t nq, int64_t np) {
#pragma omp parallel for
  FOR(r, nr) FOR(q, nq) FOR(p, np) {
    double sum = 0;
    FOR(s, np) sum += a[(r * nq + q) * np + s] * c[s * np + p];
    out[(r * nq + q) * np + p] = sum;
  }
}

static void lu(input64 in, output64 a, int64_t n) {
  memcpy(a, in, n * n * sizeof(double));
  FOR(k, n) {
#pragma omp parallel for
    RANGE(i, k + 1, n) {
      double f = a[i * n + k] / a[k * n + k];
      a[i * n + k] = f;
#pragma omp simd
      RANGE(j, k + 1, n) a[i * n + j] -= f * a[k * n + j];
    }
  }
}

static void floyd(const int32_t *restrict edges, int32_t *restrict dist, int64_t n) {
  memcpy(dist, edges, n * n * sizeof(int32_t));
  FOR(k, n) FOR(i, n) {
    int32_t via = dist[i * n + k];
#pragma omp simd
    FOR(j, n) dist[i * n + j] = MIN(dist[i * n + j], via + dist[k * n + j]);
  }
}

static void diffuse(output64 dst, input64 src, int64_t n) {
#pragma omp parallel for
  RANGE(z, 1, n - 1) RANGE(y, 1, n - 1) RANGE(x, 1, n - 1) {
    int64_t i = (z * n + y) * n + x;
    dst[i] = 0.25 * src[i] +
             0.125 * (src[i - 1] + src[i + 1] + src[i - n] + src[i + n] + src[i - n * n] + src[i + n * n]);
  }
}

static void heat3d(double *a, double *b, int64_t n, int64_t steps) {
  FOR(step, steps) {
    diffuse(b, a, n);
    diffuse(a, b, n);
  }
}

static void fdtd(output64 ex, output64 ey, output64 hz, int64_t w, int64_t h, int64_t steps) {
  FOR(step, steps) {
#pragma omp parallel for
    RANGE(y, 1, h) {
#pragma omp simd
      RANGE(x, 1, w) {
        ey[y * w + x] -= 0.5 * (hz[y * w + x] - hz[(y - 1) * w + x]);
        ex[y * w + x] -= 0.5 * (hz[y * w + x] - hz[y * w + x - 1]);
      }
    }
#pragma omp parallel for
    FOR(y, h - 1) {
#pragma omp simd
      FOR(x, w - 1) hz[y * w + x] -= 0.7 * (ex[y * w + x + 1] - ex[y * w + x] + ey[(y + 1) * w + x] - ey[y * w + x]);
    }
  }
}

static void editdistance(bytes_in a, bytes_in b, int32_t *restrict d, int64_t n, int64_t m) {
  int64_t w = m + 1;
  FOR(j, w) d[j] = j;
  FOR(i, n + 1) d[i * w] = i;
  RANGE(i, 1, n + 1) RANGE(j, 1, w) {
    int32_t above = MIN(d[(i - 1) * w + j] + 1, d[(i - 1) * w + j - 1] + (a[i - 1] != b[j - 1]));
    d[i * w + j] = MIN(above, d[i * w + j - 1] + 1);
  }
}

static void nearest(input points, input centres, int32_t *restrict label, int64_t n, int64_t k, int64_t dim) {
#pragma omp parallel for
  FOR(i, n) {
    float best = 1e30f;
    int32_t at = 0;
    FOR(c, k) {
      float dist = 0;
      FOR(d, dim) {
        float diff = points[i * dim + d] - centres[c * dim + d];
        dist += diff * diff;
      }
      if (dist < best) best = dist, at = c;
    }
    label[i] = at;
  }
}

static void fir(input x, input h, output y, int64_t n, int64_t taps) {
#pragma omp parallel for simd
  FOR(i, n) {
    float sum = 0;
    FOR(t, taps) sum += h[t] * x[i + t];
    y[i] = sum;
  }
}

static void sobel(bytes_in in, uint8_t *restrict out, int64_t w, int64_t h) {
#define AT(x, y) in[(y) * (w + 2) + (x)]
#pragma omp parallel for
  FOR(y, h) FOR(x, w) {
    int16_t gx = AT(x + 2, y) + 2 * AT(x + 2, y + 1) + AT(x + 2, y + 2) - AT(x, y) - 2 * AT(x, y + 1) - AT(x, y + 2);
    int16_t gy = AT(x, y + 2) + 2 * AT(x + 1, y + 2) + AT(x + 2, y + 2) - AT(x, y) - 2 * AT(x + 1, y) - AT(x + 2, y);
    int16_t sum = abs(gx) + abs(gy);
    out[y * w + x] = MIN(sum, 255);
  }
}

static void grey(bytes_in rgb, uint8_t *restrict out, int64_t n) {
#pragma omp parallel for simd
  FOR(i, n) out[i] = (uint16_t)(77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}

static void quantized(bytes_in a, bytes_in b, int32_t *restrict c, int64_t m, int64_t n, int64_t k) {
#pragma omp parallel for
  FOR(i, m) FOR(j, n) {
    int32_t sum = 0;
    FOR(p, k) sum += a[i * k + p] * (int8_t)b[j * k + p];
    c[i * n + j] = sum;
  }
}
