"""The Cast, QuantizeLinear and DequantizeLinear cases that ONNX publishes."""

import numpy as np
import onnx
from onnx import numpy_helper
from oracle import TYPES, assert_same

import tenview as tv


def load(folder):
    node = onnx.load(folder / "model.onnx").graph.node[0]
    attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    inputs, outputs = (
        [numpy_helper.to_array(onnx.load_tensor(path)) for path in sorted(folder.glob(pattern))]
        for pattern in ("*/input_*.pb", "*/output_*.pb")
    )
    return node.op_type, attributes, inputs, outputs


def with_parameters(codes, attributes, scale, zero_point=None):
    axis = attributes.get("axis", 1) if scale.size > 1 else None
    return codes.quantized(scale, zero_point, axis, attributes.get("block_size") or None)


def run(operation, attributes, inputs, expected):
    result = tv.empty(expected.shape, expected.dtype)
    wraps = attributes.get("saturate") == 0
    if operation == "Cast":
        wraps |= expected.dtype.name in ("int4", "uint4")
        tv.copy(result, inputs[0], overflow="wrap" if wraps else None)
    elif operation == "QuantizeLinear":
        quantized = with_parameters(result, attributes, *inputs[1:])
        tv.copy(quantized, inputs[0], overflow="wrap" if wraps else None)
    else:
        tv.copy(result, with_parameters(tv.view(inputs[0]), attributes, *inputs[1:]))
    return result


def cases(corpus, *operations):
    for folder in sorted((corpus / "onnx" / "onnx+onnx").glob("test_*")):
        operation, attributes, inputs, outputs = load(folder)
        ours = all(array.dtype.name in TYPES for array in inputs + outputs)
        rounds_up = outputs[0].dtype.name == "float8_e8m0fnu"
        if operation in operations and ours and not rounds_up:
            yield folder.name, operation, attributes, inputs, outputs


def test_every_case_of_our_types_gives_the_same_bits(corpus):
    found = list(cases(corpus, "Cast", "QuantizeLinear", "DequantizeLinear"))
    for name, operation, attributes, inputs, (expected,) in found:
        assert_same(run(operation, attributes, inputs, expected), expected, name)
    assert len(found) == 71


def test_derived_parameters_are_those_of_dynamic_quantize_linear(corpus):
    found = list(cases(corpus, "DynamicQuantizeLinear"))
    for name, _, _, (x,), (codes, scale, zero_point) in found:
        derived = tv.derive_quantization(x, "uint8")
        assert (np.float32(derived.scale), derived.zero_point) == (scale, zero_point), name
        assert_same(tv.view(x).quantize("uint8", *derived).stored(), codes, name)
    assert len(found) == 3
