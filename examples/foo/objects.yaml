apiVersion: foo.example.com/v2
kind: Foo
metadata:
  name: sample
spec:
  value: in both versions
  anotherValue: only in v2
