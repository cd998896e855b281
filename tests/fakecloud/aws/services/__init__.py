"""What surrounds a cluster: Route 53, network load balancers and CloudWatch."""

from . import cloudwatch, elb, logs, route53

__all__ = ["cloudwatch", "elb", "logs", "route53"]
