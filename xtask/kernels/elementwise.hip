// An elementwise kernel as array libraries generate them: strided views, an indexer and a functor, all templates.

template <class T, int rank> struct View {
  T *data;
  long strides[rank];

  __device__ T &operator[](const long (&index)[rank]) const {
    long offset = 0;
#pragma unroll
    for (int axis = 0; axis < rank; axis++) offset += strides[axis] * index[axis];
    return data[offset];
  }
};

template <int rank> struct Shape {
  long size;
  long extents[rank];

  __device__ void locate(long flat, long (&index)[rank]) const {
#pragma unroll
    for (int axis = rank - 1; axis > 0; axis--) {
      index[axis] = (unsigned)flat % (unsigned)extents[axis];
      flat = (unsigned)flat / (unsigned)extents[axis];
    }
    index[0] = flat;
  }
};

template <class T> struct Softplus {
  T scale;

  __device__ T operator()(T x, T bias) const { return log(1 + exp(scale * x + bias)); }
};

template <class Function, int rank, class Out, class... In>
__global__ void elementwise(Function function, Shape<rank> shape, View<Out, rank> out, View<const In, rank>... in) {
  for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < shape.size; i += blockDim.x * (long)gridDim.x) {
    long index[rank];
    shape.locate(i, index);
    out[index] = function(in[index]...);
  }
}
