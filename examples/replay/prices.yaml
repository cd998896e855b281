# Made-up prices for the examples: dollars for an hour of an instance, and for a month of a GiB.
OnDemand:
  t3.medium: 0.05
  m6i.large: 0.11
  m5.xlarge: 0.22
  c5.large: 0.10
  c5.xlarge: 0.20
  c6i.4xlarge: 0.75
  g5.12xlarge: 6.00
  c2-standard-4: 0.24
  n2-standard-4: 0.21
Spot: {c5.xlarge: 0.08, m5.xlarge: 0.09}
Storage: {gp3: 0.09, pd-standard: 0.04, pd-balanced: 0.11}
