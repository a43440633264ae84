struct alignas(8) Pair { int a, b; };
__device__ int word;
__device__ unsigned char byte;
__device__ float number;
__device__ Pair pair;
__device__ int *pointer;

KERNEL {
  CHECK(__atomic_add_fetch(&word, 5, __ATOMIC_RELAXED) == 5 && __atomic_fetch_nand(&word, 4, __ATOMIC_SEQ_CST) == 5);
  int expected = 0;
  CHECK(!__atomic_compare_exchange_n(&word, &expected, 1, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE) && expected == ~4);
  CHECK(__sync_val_compare_and_swap(&word, ~4, one) == ~4 && __sync_bool_compare_and_swap(&word, 1, 2));
  CHECK(__sync_sub_and_fetch(&byte, one) == 255 && __atomic_test_and_set(&byte, __ATOMIC_ACQUIRE));
  CHECK(__hip_atomic_fetch_add(&number, 1.5f, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) == 0 && number == 1.5f);
  Pair fresh = {one, 2}, old;
  __atomic_exchange(&pair, &fresh, &old, __ATOMIC_SEQ_CST);
  CHECK(old.b == 0 && pair.b == 2);
  __atomic_store_n(&pointer, out, __ATOMIC_RELEASE);
  CHECK(__atomic_add_fetch(&pointer, 8, __ATOMIC_RELAXED) == out + 2);
}
